"""What a host or a model is told: its brief, the shape of its result, and its tools."""

import json
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from gatepost.agents.backend import as_text
from gatepost.core.agent import Brief, Report
from gatepost.core.digest import digest
from gatepost.core.text import printable


class ToolDescription(Struct, frozen=True):
    name: str
    description: str
    parameters: dict[str, Any]  # a JSON schema


def prompt(brief: Brief, result: type) -> str:
    frame = _frame()
    parts = [frame["opening"].format(role=brief.role)]
    if brief.tools:
        parts.append(frame["writer" if brief.writes else "reader"].format(cwd=brief.cwd))
        # What a candidate says to agents is no guide for whoever judges it, and a context holds the base's already.
        parts += (
            [] if brief.role == "reviewer" or brief.facts.get("context") else [frame["conventions"]]
        )
    parts += ["# Instructions", brief.instructions.strip(), *_facts(brief)]
    shape = schema(result)
    parts.append(frame["typed"].format(schema=json.dumps(shape)) if shape else frame["prose"])
    return printable("\n\n".join(parts))


def schema(result: type) -> dict[str, Any] | None:
    """The JSON schema of a result, with an object at the top as providers want it. None where prose will do."""
    if result is Report:
        return None
    whole = msgspec.json.schema(result)
    own: dict[str, Any] = whole["$defs"].pop(whole["$ref"].rpartition("/")[2])
    return own | ({"$defs": whole["$defs"]} if whole["$defs"] else {})


def describe_tool(tool: Any) -> ToolDescription:
    """A tool is a struct of its arguments, with a `name` and a docstring."""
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
    return tomllib.loads(Path(__file__).with_name("prompt.toml").read_text())
