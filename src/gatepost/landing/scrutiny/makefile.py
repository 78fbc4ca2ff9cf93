"""The part of a makefile that decides what some targets do."""

import re
from collections.abc import Iterable

from msgspec import Struct

_ASSIGNMENT = re.compile(r"(?:override\s+)?([\w.-]+)\s*(?::{1,3}|[?+])?=(.*)", re.DOTALL)
_RULE = re.compile(r"([^:=\n\t][^:=\n]*?)\s*::?(?!=)([^\n]*)", re.DOTALL)
_DIRECTIVE = re.compile(r"\s*(?:if|ifn?eq|ifn?def|else|endif|[-s]?include|export|unexport|define|endef|vpath)\b")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_WORD = re.compile(r"[\w./+-]+")
# Variables that make, its built-in rules or a recipe's environment read without naming them.
_IMPLICIT = re.compile(r"\..*|SHELL|MAKE.*|.*FLAGS|.*PATH|CC|CXX|CPP|AR|AS|LD.*|RM|HOME|ENV|BASH_ENV")


class _Entry(Struct):
    names: list[str]  # the targets or the variable that it defines; none when it may bear on anything
    text: str
    rule: bool = False


class Slice(Struct, frozen=True):
    entries: list[str]
    recipes: list[str]  # with plain variables filled in
    includes: list[str]


def slice_for(makefile: str, goals: Iterable[str]) -> Slice:
    """Everything but the plain rules and variables that the goals never mention, however indirectly."""
    entries = _entries(makefile)
    first = [it.names[0] for it in entries if it.rule and it.names][:1]
    wanted = set(goals) or set(first)
    kept: dict[int, _Entry] = {}
    while due := {n: it for n, it in enumerate(entries) if n not in kept and (not it.names or wanted & {*it.names})}:
        kept |= due
        wanted.update(word for it in due.values() for word in _mentions(it))
    chosen = [it for _, it in sorted(kept.items())]
    values = {match[1]: match[2].strip() for it in chosen if (match := _ASSIGNMENT.fullmatch(it.text))}
    lines = [
        _REFERENCE.sub(lambda match: values.get(match[1], "make" if match[1] == "MAKE" else match[0]), line)
        for it in chosen
        for line in it.text.split("\n")
    ]
    return Slice(
        [it.text for it in chosen],
        [line.lstrip("\t@+- ") for line in lines if line.startswith("\t")],
        [word for line in lines if re.match(r"\s*[-s]?include\s", line) for word in line.split()[1:]],
    )


def _mentions(entry: _Entry) -> list[str]:
    if not entry.rule:
        return _WORD.findall(entry.text)
    # A word in a recipe names a target only when the recipe calls make.
    head, *recipe = entry.text.split("\n")
    calls = [line for line in recipe if re.search(r"\bmake\b", line, re.IGNORECASE)]
    expansions = re.findall(r"\$[({][^)}]*|\$\w|^ *(?:if|else).*", "\n".join(recipe), re.MULTILINE)
    return _WORD.findall(" ".join([head, *calls, *expansions]))


def _entries(makefile: str) -> list[_Entry]:
    entries: list[_Entry] = []
    rule: _Entry | None = None
    for line in re.sub(r"\\\n\s*", " ", makefile.replace("\r\n", "\n")).split("\n"):
        if not line.strip() or line.lstrip(" ").startswith("#"):
            continue
        if line.startswith("\t") and rule:
            rule.text += "\n" + line
        elif _DIRECTIVE.match(line):
            entries.append(_Entry([], line))
            if rule and line.lstrip().startswith(("if", "else")):
                rule.text += "\n" + line
        elif assignment := _ASSIGNMENT.fullmatch(line):
            free = _IMPLICIT.fullmatch(assignment[1]) or re.search(r"\$[({](?:eval|shell|file)\b", line)
            entries.append(_Entry([] if free else [assignment[1]], line))
            rule = None
        elif head := _RULE.fullmatch(line):
            targets = head[1].split()
            plain = not any(re.search(r"[%$*]|^\.\w|^(?:GNU)?[Mm]akefile$", it) for it in targets)
            rule = _Entry(targets if plain else [], line, rule=True)
            entries += [] if targets == [".PHONY"] else [rule]
        else:
            entries.append(_Entry([], line))
    return entries
