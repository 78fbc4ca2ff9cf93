"""The part of a makefile that decides what some targets do."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

_ASSIGNMENT = re.compile(r"(?:override\s++)?([\w.-]++)\s*+(?::{1,3}|[?+])?=(.*)")
_RULE = re.compile(r"([^:=\t][^:=]*+)::?(?!=).*")
_CONDITION = re.compile(r"\s*(?:ifn?eq|ifn?def|else)(?:[\s(#]|$)")
_DIRECTIVE = re.compile(r"\s*(?:endif|[-s]?include|export|unexport|vpath)(?:[\s#]|$)")
_DEFINE = re.compile(r" *(?:(?:override|export)\s+){0,2}define\s")
_REFERENCE = re.compile(r"\$[({]([\w.-]+)[)}]")
_WORD = re.compile(r"[\w./+-]+")
# Variables that make, its built-in rules or a recipe's environment read without naming them.
_IMPLICIT = re.compile(
    r"\..*|SHELL|MAKE.*|.*FLAGS|.*PATH|CC|CXX|CPP|AR|AS|LD.*|RM|HOME|ENV|BASH_ENV"
)


class _Entry(Struct):
    # the targets or the variable that it defines; none when it may bear on anything
    names: list[str]
    lines: list[str]
    rule: bool = False


def lines_for(makefiles: Iterable[str], goals: Iterable[str]) -> list[str]:
    """All but the plain rules and variables that the goals never mention, however indirectly."""
    files = [_entries(it) for it in makefiles]
    entries = [entry for file in files for entry in file]
    defining = defaultdict(list)
    for entry in entries:
        for name in entry.names:
            defining[name].append(entry)
    # The default goal is the first that make reads, which may be an included file's.
    goals = list(goals) or [
        goal for file in files for goal in [it.names[0] for it in file if it.rule and it.names][:1]
    ]
    due = [it for it in entries if not it.names] + [
        it for goal in goals for it in defining.pop(goal, ())
    ]
    kept = set()
    while due:
        if id(entry := due.pop()) not in kept:
            kept.add(id(entry))
            due += (it for word in _mentions(entry) for it in defining.pop(word, ()))
    return [line for it in entries if id(it) in kept for line in it.lines]


def recipes(lines: list[str]) -> list[str]:
    commands = (
        line if line.startswith("\t") else line.partition(";")[2] for line in _filled_in(lines)
    )
    return [command.lstrip("\t@+- ") for command in commands if command]


def includes(lines: list[str]) -> list[str]:
    """The names or patterns of the files that the lines include."""
    found = (line for line in _filled_in(lines) if re.match(r"\s*[-s]?include\s", line))
    # the bracket of a `$(wildcard ...)`
    return [word.rstrip(")") for line in found for word in line.split()[1:]]


def _filled_in(lines: list[str]) -> Iterator[str]:
    values = {"MAKE": "make"} | {
        match[1]: match[2].strip() for match in map(_ASSIGNMENT.fullmatch, lines) if match
    }
    return (_REFERENCE.sub(lambda match: values.get(match[1], match[0]), line) for line in lines)


def _mentions(entry: _Entry) -> list[str]:
    if not entry.rule:
        return _WORD.findall("\n".join(entry.lines))
    # A word in a recipe names a target only when the recipe calls make.
    head, *recipe = entry.lines
    calls = [line for line in recipe if re.search(r"\bmake\b", line, re.IGNORECASE)]
    expansions = re.findall(r"\$[({][^)}]*|\$\w|^ *(?:if|else).*", "\n".join(recipe), re.MULTILINE)
    return _WORD.findall(" ".join([head, *calls, *expansions]))


def _entries(makefile: str) -> list[_Entry]:
    entries: list[_Entry] = []
    rule: _Entry | None = None
    lines = iter(re.sub(r"\\\n[ \t]*", " ", makefile.replace("\r\n", "\n")).split("\n"))
    for line in lines:
        if not line.strip() or line.lstrip(" ").startswith("#"):
            continue
        if line.startswith("\t") and rule:
            rule.lines.append(line)
        elif _CONDITION.match(line):
            entries.append(_Entry([], [line]))
            if rule:
                rule.lines.append(line)
        elif _DIRECTIVE.match(line):
            entries.append(_Entry([], [line]))
        else:
            entry = (
                _Entry([], [line, *_definition(lines)])
                if _DEFINE.match(line)
                else _rule_or_variable(line)
            )
            rule = entry if entry.rule else None
            if re.search(r"\$[({](?:eval|shell|file)\b", line):  # these act as make reads them
                entry.names = []
            if not re.fullmatch(r"\.PHONY\s*:[^$]*", line):
                entries.append(entry)
    return entries


def _definition(lines: Iterator[str]) -> Iterator[str]:
    """The body of a `define`, which may hold others."""
    depth = 1
    for line in lines:
        yield line
        depth += bool(_DEFINE.match(line)) - bool(re.match(r" *endef(?:\s|$)", line))
        if not depth:
            return


def _rule_or_variable(line: str) -> _Entry:
    if assignment := _ASSIGNMENT.fullmatch(line):
        return _Entry([] if _IMPLICIT.fullmatch(assignment[1]) else [assignment[1]], [line])
    if head := _RULE.fullmatch(line):
        targets = head[1].split()
        plain = not any(re.search(r"[%$*]|^\.\w|^(?:GNU)?[Mm]akefile$", it) for it in targets)
        return _Entry(targets if plain else [], [line], rule=True)
    return _Entry([], [line])
