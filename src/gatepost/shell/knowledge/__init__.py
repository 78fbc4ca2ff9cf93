"""What is known about programs: the TOML files here, and the user's. docs/commands.md describes the format."""

import os
import re
import threading
import tomllib
from collections.abc import Iterator
from fnmatch import translate
from functools import cache, cached_property
from pathlib import Path

from gatepost.core.calls.effect import Hazard
from gatepost.core.text import nearest
from gatepost.shell.arguments import Arguments, Syntax
from gatepost.shell.limits import Unreadable
from gatepost.shell.value import Value

# The commonest first: files are read only until the program is found.
FILES = ("core", "git", "python", "node", "languages", "system", "services", "databases")

HAZARDS = tuple(it.value for it in Hazard)
REFUSED = (*HAZARDS, "unknown")
WRAPPERS = ("wraps", "wraps_project", "wraps_package", "wraps_container", "wraps_remote")
EVERYDAY = (
    "spawns",
    "migrates",
    "installs",
    "tasks",
    "remote",
    "local",
    "changes",
    "stages",
    "refs",
    "runs",
    "fetches",
    "looks",
)
VERDICTS = ("rehearses", *REFUSED, *WRAPPERS, *EVERYDAY)
_VALUED = ("valued", "input", "output", "folder", "command", "code")
_OPTIONS = (*_VALUED, "attached", "paired", "last")
_SINGLE = ("default", "operands", "model", "prints", "style", "means")
_KEYS = ("also", "task_files", *_SINGLE, *_OPTIONS, *VERDICTS)
STYLES = ("single-dash", "dashless", "options-first", "joins", "one-task")
ROLES = ("text", "read", "tree", "write", "edit", "delete")

_REHEARSALS = ("--dry-run", "--check", "--stat", "--numstat", "--summary", "--list-only")

Table = dict[str, str]


@cache
def _matcher(word: str) -> re.Pattern[str]:
    return re.compile("|".join(translate(choice) for choice in word.split("|")))


class Pattern:
    """Leading operands in order, and options in any order: `db reset|drop`, `push -f|--force`, `** delete-*`."""

    def __init__(self, text: str) -> None:
        tokens = [it for it in text.split() if it != "..."]
        self.words = [it for it in tokens if not it.startswith(("-", "!-"))]
        self.options = [it for it in tokens if it.startswith(("-", "!-"))]
        self.size = len(tokens)

    def matches(self, arguments: Arguments) -> bool:
        return _begins(arguments.operands, 0, self.words) and all(
            _given(arguments, it) for it in self.options
        )


def _begins(operands: list[Value], start: int, words: list[str]) -> bool:
    for place, word in enumerate(words):
        at = start + place
        if word == "$":
            return at == len(operands)
        if word == "**":
            return any(_begins(operands, it, words[place + 1 :]) for it in range(at, len(operands)))
        if at == len(operands) or not _matcher(word).match(operands[at].text):
            return False
    return True


def _given(arguments: Arguments, option: str) -> bool:
    if option.startswith("!"):
        return not _given(arguments, option[1:])
    names, equals, wanted = option.partition("=")
    values = arguments.values(*names.split("|"))
    if values and any(
        _is_taken_back(arguments, it) for it in names.split("|") if it in _REHEARSALS
    ):
        return False
    return any(_matcher(wanted).match(it.text) for it in values) if equals else bool(values)


def _is_taken_back(arguments: Arguments, option: str) -> bool:
    """By `--dry-run=false`, by `--no-dry-run` or as much of it as git needs, or as the value in `--mess --dry-run`."""
    if arguments.abbreviates_valued:
        return True
    negated = any(
        it.startswith("--no-") and option.startswith(f"--{it[5:]}") for it in arguments.flags
    )
    return negated or any(
        it.text.lower() in ("false", "none", "0") for it in arguments.values(option)
    )


class Program:
    def __init__(self, table: Table, children: frozenset[str]) -> None:
        self._table = table
        self.name = table["name"]
        self.children = children  # subcommands that have a table of their own
        self.default = table.get("default", "unknown")
        self.model = table.get("model", "")
        self.prints = table.get("prints", "")
        self.roles = table.get("operands", "").split()
        self.means = table.get("means", "").split()
        self.task_files = table.get("task_files", "").split()
        self.styles = table.get("style", "").split()
        self.has_subcommands = bool(children) and "options-first" not in self.styles
        self.options = {key: table.get(key, "").split() for key in _OPTIONS}
        self.syntax = Syntax(
            valued=frozenset(option for key in _VALUED for option in self.options[key]),
            attached=frozenset(self.options["attached"]),
            paired=frozenset(self.options["paired"]),
            last=frozenset(self.options["last"]),
            clusters="single-dash" not in self.styles,
        )

    def parse(self, words: list[Value]) -> Arguments:
        if "dashless" in self.styles and words and words[0].text.isalpha():
            words = [Value("-" + words[0].text), *words[1:]]
        if "options-first" not in self.styles:
            return Arguments(words, self.syntax)
        arguments = Arguments(words, self.syntax, stop=0)
        arguments.operands = arguments.rest
        return arguments

    @cached_property
    def rules(self) -> dict[str, list[Pattern]]:
        given = (verdict for verdict in VERDICTS if verdict in self._table)
        return {
            it: [Pattern(text) for text in self._table[it].split(",") if text.strip()]
            for it in given
        }

    @cached_property
    def has_risky_options(self) -> bool:
        return any(
            it.options and not it.words for verdict in HAZARDS for it in self.rules.get(verdict, ())
        )

    def matches(self, verdict: str, arguments: Arguments) -> bool:
        return any(it.matches(arguments) for it in self.rules.get(verdict, ()))

    def is_refused_by_option(self, arguments: Arguments) -> bool:
        return any(
            it.options and it.matches(arguments)
            for verdict in REFUSED
            for it in self.rules.get(verdict, ())
        )

    def verdict(self, arguments: Arguments) -> tuple[str, int]:
        """What the call does, and how many operands said so. A hazard wins; otherwise the longest pattern does."""
        best = self.default
        size = 0
        words = 0
        for verdict, patterns in self.rules.items():
            for pattern in patterns if verdict not in WRAPPERS else ():
                if pattern.size > size and pattern.matches(arguments):
                    if verdict not in EVERYDAY:
                        return verdict, len(pattern.words)
                    best = verdict
                    size = pattern.size
                    words = len(pattern.words)
        return best, words


UNDESCRIBED = Program({"name": ""}, frozenset())


def _tables(path: Path) -> Iterator[tuple[str, Table]]:
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise Unreadable(f"anything until {path} is repaired: {error}") from None
    for name, table in document.items():
        if fault := _fault(table):
            raise Unreadable(f"anything until [{name}] in {path} is repaired: {fault}")
        parent = name.rpartition(" ")[0]
        for each in (name, *(f"{parent} {it}".strip() for it in table.get("also", "").split())):
            yield each, table | {"name": name}


def _fault(table: object) -> str:
    if not isinstance(table, dict):
        return "it must be a table that is named after a program"
    for key, value in table.items():
        if key not in _KEYS:
            return f"there is no key `{key}`. {nearest(key, _KEYS)}"
        if not isinstance(value, str):
            return f"`{key}` must be one string"
    if (default := table.get("default", "unknown")) not in VERDICTS:
        return f"`{default}` is no verdict. {nearest(default, VERDICTS)}"
    if style := next((it for it in table.get("style", "").split() if it not in STYLES), ""):
        return f"`{style}` is no style. {nearest(style, STYLES)}"
    roles = (it.rstrip("*") for it in table.get("operands", "").split())
    return next(
        (
            f"`{it}` is no role of an operand. {nearest(it, ROLES)}"
            for it in roles
            if it not in ROLES
        ),
        "",
    )


@cache
def packaged(name: str) -> dict[str, Table]:
    return dict(_tables(Path(__file__).with_name(f"{name}.toml")))


def _extended(table: Table, more: Table) -> Table:
    def both(key: str) -> str:
        separator = "," if key in VERDICTS else " "
        return (
            more[key]
            if key in (*_SINGLE, "name") or key not in table
            else table[key] + separator + more[key]
        )

    return table | {key: both(key) for key in more}


class ProgramKnowledge:
    def __init__(self, folder: Path | None) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._seen: list[tuple[str, int, int]] = []
        self._own: list[tuple[str, Table]] = []
        self._programs: dict[str, Program] = {}

    def refresh(self) -> None:
        """Takes up any change to the user's files."""
        if self._folder is None:
            return
        try:
            with os.scandir(self._folder) as entries:
                files = [it for it in entries if it.name.endswith(".toml") and it.is_file()]
                seen = sorted((it.path, it.stat().st_mtime_ns, it.stat().st_size) for it in files)
        except (FileNotFoundError, NotADirectoryError):
            seen = []
        with self._lock:
            if seen != self._seen:
                self._own = [entry for path, _, _ in seen for entry in _tables(Path(path))]
                self._seen = seen
                self._programs = {}

    def program(self, name: str) -> Program | None:
        with self._lock:
            if name not in self._programs:
                tables = next((packaged(it) for it in FILES if name in packaged(it)), {})
                table = tables.get(name, {})
                for more in (more for each, more in self._own if each in (name, table.get("name"))):
                    table = _extended(table, more | {"name": table.get("name", more["name"])})
                if not table:
                    return None
                families = (it.rpartition(" ") for it in (*tables, *dict(self._own)))
                children = frozenset(
                    child for parent, _, child in families if parent == table["name"]
                )
                self._programs[name] = Program(table, children)
            return self._programs[name]
