"""The commands that make would run for some goals.

No timestamp is looked at and no condition is decided: every rule that a goal reaches counts.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Protocol

from msgspec import Struct

from gatepost.shell import limits
from gatepost.shell.limits import Unreadable
from gatepost.shell.taskfiles.make_syntax import (
    Assignment,
    Include,
    Rule,
    Statement,
    statements_in,
)
from gatepost.shell.taskfiles.make_variables import Variables, stem_of
from gatepost.shell.variables import is_secret

_EXACT_USES = 8  # of one rule: `%.o: %.c` may serve thousands of targets
_LONGEST_CHAIN = 2  # of pattern rules, which may otherwise lead to ever longer names
_UNDEFINED = re.compile(r"\$\{\w+\}")
_ACTS_WHEN_READ = re.compile(r"\$[({](?:eval|shell|call|foreach)\s|^\s*\$")
_WILDCARD = re.compile(r"\$[({]wildcard\s([^(){}]*)[)}]")


class MakeFiles(Protocol):
    """The files around a makefile."""

    def included(self, name: str) -> list[tuple[str, str]]:
        """Return the path and text of each file that a word of an `include` names."""

    def glob(self, pattern: str) -> list[str]: ...


class _Rule(Struct):
    """A rule whose targets have been expanded."""

    targets: list[str]
    prerequisites: str
    recipe: list[str]
    file: str
    uses: int = 0  # how many targets it has been applied to


class Make:
    """One run of make: `read` each makefile, then `build` the goals, then look at `commands`."""

    def __init__(self, files: MakeFiles, overrides: Mapping[str, str]) -> None:
        self._files = files
        self._variables = Variables(overrides, self)
        self._rules: list[_Rule] = []
        self._by_target: dict[str, list[_Rule]] = defaultdict(list)
        self._patterns: list[tuple[str, _Rule]] = []
        self._exported: list[str] = []
        self._reading: list[str] = []  # the file that is being read, after those that include it
        self._targets: set[str] = set()
        self.texts: dict[str, str] = {}  # of each file that was read
        # Each command, with the files that wrote a part of it.
        self.commands: dict[str, set[str]] = defaultdict(set)
        self.is_complete = True  # no goal, prerequisite or included file was left unknown

    @property
    def targets(self) -> list[str]:
        """The targets that have a rule of their own, in the order in which they were read."""
        return list(self._by_target)

    @property
    def names_used(self) -> set[str]:
        """The targets and variables that the goals have led to."""
        return self._targets | self._variables.used

    def read(self, path: str, text: str) -> None:
        """Take in a makefile and all that it includes."""
        if path in self.texts:
            return
        self.texts[path] = text
        self._reading.append(path)
        self.evaluate(text)
        self._reading.pop()

    def evaluate(self, text: str) -> None:
        """Take in some statements, as `$(eval)` does."""
        for statement in statements_in(text):
            self._take(statement)

    def run(self, command: str) -> None:
        """Add a command to `commands`."""
        self.commands[command] |= {self._reading[-1], *self._variables.files_used}

    def glob(self, pattern: str) -> list[str]:
        return self._files.glob(pattern)

    def build(self, goals: Iterable[str]) -> None:
        """Add the commands of the goals and their prerequisites, or else of the default goal."""
        pending = [(goal, 0) for goal in list(goals) or self._default_goals()]
        for target, chained in pending:
            target = target.removeprefix("./")
            if target in self._targets:
                continue
            self._targets.add(target)
            if len(self._targets) > limits.ENTRIES:
                raise Unreadable(f"a makefile with more than {limits.ENTRIES:,} targets")
            own_rules = self._by_target.get(target, [])
            for rule in own_rules:
                pending += [(name, 0) for name in self._apply(rule, target, None)]
            if any(rule.recipe for rule in own_rules) or chained > _LONGEST_CHAIN:
                continue
            for pattern, rule in self._patterns:
                stem = stem_of(pattern, target)
                if stem:
                    pending += [(name, chained + 1) for name in self._apply(rule, target, stem)]

    def environment(self) -> dict[str, str]:
        """Return the exported variables that have one known value."""
        environment = {}
        for name in self._exported:
            values = self._expansions_in(next(iter(self.texts)), f"$({name})")
            if len(values) == 1 and "$" not in values[0]:
                environment[name] = values[0]
        return environment

    def other_commands(self) -> Iterator[str]:
        """Yield the commands of the rules that `build` did not reach, and that make still may."""
        for rule in list(self._rules):
            is_implicit = any(re.search(r"[%$]|^\.", target) for target in rule.targets)
            if not rule.uses and (is_implicit or not self.is_complete):
                for line in rule.recipe:
                    for text in self._expansions_in(rule.file, line):
                        yield from _commands_in(text)

    def _take(self, statement: Statement) -> None:
        if isinstance(statement, Assignment):
            self._assign(statement)
        elif isinstance(statement, Rule):
            self._add_rule(statement)
        elif isinstance(statement, Include):
            # The pattern is kept, since a file that matches it may be added later.
            for name in self._words(_WILDCARD.sub(r"\1", statement.names)):
                for path, text in self._files.included(name):
                    self.read(path, text)
        elif _ACTS_WHEN_READ.search(statement.lines[0]):
            self._take_expanded(statement.lines[0])

    def _take_expanded(self, line: str) -> None:
        """Expand a line for what its functions do. Any text that they leave is read in turn."""
        for text in self._variables.expansions(line):
            if not line.lstrip().startswith("$"):
                continue  # a condition or a directive
            if "$" not in text:
                self.evaluate(text)
            elif "${unknown" in text:
                self.is_complete = False

    def _assign(self, assignment: Assignment) -> None:
        if len(self._reading) > 1 and is_secret(assignment.name):
            return  # an included file may be private, and commands are shown and logged
        self._variables.assign(assignment, self._reading[-1])
        if "export" in assignment.modifiers:
            self._exported.append(assignment.name)

    def _add_rule(self, written: Rule) -> None:
        if written.assignment:
            self._assign(written.assignment)
            return
        targets = " ".join(self._variables.expansions(written.targets)).split()
        rule = _Rule(targets, written.prerequisites, written.recipe, self._reading[-1])
        if _ACTS_WHEN_READ.search(rule.prerequisites):
            self._variables.expansions(rule.prerequisites)
        self._rules.append(rule)
        for target in targets:
            if "%" in target:
                self._patterns.append((target, rule))
            elif "$" not in target:
                self._by_target[target.removeprefix("./")].append(rule)
            elif rule.recipe and not _UNDEFINED.search(target):
                self.is_complete = False

    def _default_goals(self) -> list[str]:
        if self._variables.is_defined(".DEFAULT_GOAL"):
            self._reading.append(next(iter(self.texts)))
            goals = self._words("$(.DEFAULT_GOAL)")
            self._reading.pop()
            return goals
        ordinary = [name for name in self._by_target if not name.startswith(".") or "/" in name]
        return ordinary[:1]

    def _apply(self, rule: _Rule, target: str, stem: str | None) -> list[str]:
        """Add the commands of one rule for one target, and return its prerequisites."""
        rule.uses += 1
        self._reading.append(rule.file)
        needs = self._words(rule.prerequisites.replace("|", " "))
        if needs and needs[0].endswith(":"):  # `a.o b.o: %.o: %.c`
            stem = stem_of(needs.pop(0)[:-1], target)
        if stem is not None:
            needs = [name.replace("%", stem, 1) for name in needs]
        if rule.uses <= _EXACT_USES:
            every = " ".join(needs)
            first = needs[0] if needs else ""
            automatic = {"@": target, "<": first, "^": every, "?": every, "*": stem or ""}
            self._run_recipe(rule.recipe, automatic)
        elif rule.uses == _EXACT_USES + 1:
            self._run_recipe(rule.recipe, {})  # once for all the rest, with `$@` unknown
        self._reading.pop()
        return needs

    def _run_recipe(self, recipe: list[str], automatic: Mapping[str, str]) -> None:
        in_one_shell = ".ONESHELL" in self._by_target
        if in_one_shell:
            recipe = ["\n".join(recipe)]
        for line in recipe:
            self._variables.files_used.clear()
            for text in self._variables.expansions(line, automatic):
                commands = list(_commands_in(text))
                if in_one_shell:
                    commands = ["\n".join(commands)]
                for command in commands:
                    self.run(command)

    def _words(self, text: str) -> list[str]:
        """Return the known words of every expansion. An undefined variable is taken to be empty."""
        expanded = _UNDEFINED.sub("", " ".join(self._variables.expansions(text)))
        if "$" in expanded:
            self.is_complete = False
        return [word for word in expanded.split() if "$" not in word]

    def _expansions_in(self, file: str, text: str) -> list[str]:
        self._reading.append(file)
        expansions = self._variables.expansions(text)
        self._reading.pop()
        return expansions


def _commands_in(text: str) -> Iterator[str]:
    """Yield each line of an expanded recipe, without the signs that are meant for make."""
    for line in text.split("\n"):
        if command := line.lstrip("\t @+-"):
            yield command
