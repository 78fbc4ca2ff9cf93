"""The lines of a makefile that may decide what some goals do.

A landing compares this excerpt before and after a change. So it errs towards keeping a line, and
expands nothing: all is kept but the plain rules and variables that the goals never mention.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from gatepost.shell.taskfiles.make_syntax import Assignment, Rule, Statement, statements_in

_WORD = re.compile(r"[\w./+-]+")
# Variables that make, its built-in rules or a recipe's environment read without naming them.
_IMPLICIT = re.compile(
    r"\..*|SHELL|MAKE.*|.*FLAGS|.*PATH|CC|CXX|CPP|AR|AS|LD.*|RM|HOME|ENV|BASH_ENV"
)
_SPECIAL_TARGET = re.compile(r"[%$*]|^\.\w|^(?:GNU)?[Mm]akefile$")
_ACTS_WHEN_READ = re.compile(r"\$[({](?:eval|shell|file)\b")
_PLAIN_PHONY = re.compile(r"\.PHONY\s*:[^$]*")
_CALLS_MAKE = re.compile(r"\bmake\b", re.IGNORECASE)
_EXPANSION = re.compile(r"\$[({][^)}]*|\$\w|^ *(?:if|else).*", re.MULTILINE)


def excerpt(
    names: Iterable[str], with_default_goal: bool, other_files: Sequence[str], makefile: str
) -> list[str]:
    """Return the lines that bear on some targets and variables, however indirectly."""
    files = [statements_in(text) for text in (makefile, *other_files)]
    statements = [
        statement
        for file in files
        for statement in file
        if not _PLAIN_PHONY.fullmatch(statement.lines[0])
    ]
    pending: list[Statement] = []
    defining = defaultdict(list)
    for statement in statements:
        defined = _names_defined(statement)
        if not defined:
            pending.append(statement)
        for name in defined:
            defining[name].append(statement)

    wanted = list(names)
    if with_default_goal:
        # It is the first target that make reads, which may be an included file's.
        wanted += map(_first_target, files)
    for name in wanted:
        pending += defining.pop(name, ())

    kept = set()
    while pending:
        statement = pending.pop()
        if id(statement) not in kept:
            kept.add(id(statement))
            for word in _mentions(statement):
                pending += defining.pop(word, ())
    return [line for statement in statements if id(statement) in kept for line in statement.lines]


def _first_target(statements: list[Statement]) -> str:
    for statement in statements:
        if isinstance(statement, Rule) and not statement.assignment and _names_defined(statement):
            return statement.targets.split()[0]
    return ""


def _names_defined(statement: Statement) -> list[str]:
    """Return a statement's targets or variable, or nothing if it may bear on any goal."""
    if _ACTS_WHEN_READ.search(statement.lines[0]):
        return []
    if isinstance(statement, Rule):
        targets = statement.targets.split()
        return [] if any(map(_SPECIAL_TARGET.search, targets)) else targets
    if not isinstance(statement, Assignment) or _IMPLICIT.fullmatch(statement.name):
        return []
    is_plain = len(statement.lines) == 1 and _WORD.fullmatch(statement.name)
    if is_plain and statement.operator != "!=" and "export" not in statement.modifiers:
        return [statement.name]
    return []


def _mentions(statement: Statement) -> list[str]:
    if not isinstance(statement, Rule):
        return _WORD.findall("\n".join(statement.lines))
    # A word in a recipe names a target only when the recipe calls make.
    head, *recipe = statement.lines
    calls = filter(_CALLS_MAKE.search, recipe)
    expansions = _EXPANSION.findall("\n".join(recipe))
    return _WORD.findall(" ".join([head, *calls, *expansions]))
