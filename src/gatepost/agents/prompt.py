"""What a host or a model is told: its brief, the shape of its result, and its tools."""

import json
from functools import cache
from typing import Any

import msgspec
from msgspec import Struct

from gatepost.agents.backend import as_text
from gatepost.core.agent import Brief, Report
from gatepost.core.data import load_data
from gatepost.core.digest import digest
from gatepost.core.text import printable


class ToolDescription(Struct, frozen=True):
    """A tool as a model is told of it."""

    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


def prompt(brief: Brief, result: type) -> str:
    """Return the whole prompt: the role, its instructions, its facts, and how to answer."""
    frame = _frame()
    parts = [frame["opening"].format(role=brief.role)]
    if brief.tools:
        parts.append(frame["writer" if brief.writes else "reader"].format(cwd=brief.cwd))
        # A candidate's AGENTS.md must not guide its reviewer, and a context holds the base's.
        if brief.role != "reviewer" and not brief.facts.get("context"):
            parts.append(frame["conventions"])
    parts += ["# Instructions", brief.instructions.strip(), *_facts(brief)]
    shape = schema(result)
    if shape:
        parts.append(frame["typed"].format(schema=json.dumps(shape)))
    else:
        parts.append(frame["prose"])
    return printable("\n\n".join(parts))


def schema(result: type) -> dict[str, Any] | None:
    """Return a result's JSON schema, or None where prose will do.

    Providers want an object at the top, where msgspec puts a reference.
    """
    if result is Report:
        return None
    whole = msgspec.json.schema(result)
    definitions = whole["$defs"]
    top: dict[str, Any] = definitions.pop(whole["$ref"].rpartition("/")[2])
    if definitions:
        top["$defs"] = definitions
    return top


def describe_tool(tool: Any) -> ToolDescription:
    """Describe a tool, which is a struct of its arguments with a `name` and a docstring."""
    parameters = schema(tool) or {}
    del parameters["title"]
    return ToolDescription(tool.name, parameters.pop("description"), parameters)


def _facts(brief: Brief) -> list[str]:
    texts = {name: as_text(fact) for name, fact in brief.facts.items()}
    if not texts:
        return []
    # No fact can hold the digest of itself, so none can close its own tag.
    mark = digest(as_text(texts))[:16]
    tagged = [f"<{name} {mark}>\n{text}\n</{name} {mark}>" for name, text in texts.items()]
    return [_frame()["facts"].format(mark=mark), *tagged]


@cache
def _frame() -> dict[str, str]:
    return load_data("agents/prompt.toml", dict[str, str])
