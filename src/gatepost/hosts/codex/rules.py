"""Reads Codex's `prefix_rule` calls, whose language Python can parse."""

import ast
from itertools import product
from pathlib import Path
from typing import Literal

from msgspec import Struct, convert

from gatepost.core.calls.event import Ruling
from gatepost.hosts.rules import FoundRules, Owner, RuleFile

_RULINGS = {"allow": Ruling.ALLOW, "prompt": Ruling.ASK, "forbidden": Ruling.DENY}


class _PrefixRule(Struct):
    pattern: list[str | list[str]]  # a list stands for any one of its words
    decision: Literal["allow", "prompt", "forbidden"] = "allow"


def files(user: Path, project: Path) -> list[RuleFile]:
    """Return the files with rules in the user's settings folder and the project's."""
    owners = {project: Owner.PROJECT, user: Owner.USER}  # the two are one in the home directory
    return [
        RuleFile(path, _read, owner)
        for folder, owner in owners.items()
        for path in folder.glob("rules/*.rules")
    ]


def _read(text: str) -> FoundRules:
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "prefix_rule":
            fields = {keyword.arg: ast.literal_eval(keyword.value) for keyword in node.keywords}
            rule = convert(fields, _PrefixRule)
            choices = [[word] if isinstance(word, str) else word for word in rule.pattern]
            for words in product(*choices):
                yield _RULINGS[rule.decision], " ".join([*words, "*"])
