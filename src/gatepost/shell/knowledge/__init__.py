"""What is known about programs: the TOML files here, and the user's. docs/commands.md describes the format."""

import os
import re
import threading
import tomllib
from collections.abc import Iterator
from fnmatch import translate
from functools import cache, cached_property
from pathlib import Path

from gatepost.core.effect import Hazard
from gatepost.core.text import nearest
from gatepost.shell.arguments import Arguments
from gatepost.shell.limits import Unreadable

# The commonest first: files are read only until the program is found.
FILES = ("core", "git", "python", "node", "languages", "system", "services", "databases")

HAZARDS = tuple(it.value for it in Hazard)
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
VERDICTS = ("rehearses", *HAZARDS, "unknown", *WRAPPERS, *EVERYDAY)
_OPTIONS = ("valued", "input", "output", "folder", "command")
_SINGLE = ("default", "operands", "model", "prints", "style", "means")
_KEYS = ("also", *_SINGLE, *_OPTIONS, *VERDICTS)
ROLES = ("text", "read", "tree", "write", "edit", "delete")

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
        return _begins(arguments.texts, self.words) and all(_given(arguments, it) for it in self.options)


def _begins(operands: list[str], words: list[str]) -> bool:
    if not words:
        return True
    if words[0] == "$":
        return not operands
    if words[0] == "**":
        return any(_begins(operands[start:], words[1:]) for start in range(min(len(operands), 64)))
    return bool(operands and _matcher(words[0]).match(operands[0])) and _begins(operands[1:], words[1:])


def _given(arguments: Arguments, option: str) -> bool:
    if option.startswith("!"):
        return not _given(arguments, option[1:])
    names, equals, wanted = option.partition("=")
    values = arguments.values(*names.split("|"))
    return any(_matcher(wanted).match(it.text) for it in values) if equals else bool(values)


class Program:
    def __init__(self, table: Table, children: frozenset[str]) -> None:
        self.table = table
        self.name = table["name"]
        self.children = children  # subcommands that have a table of their own
        self.default = table.get("default", "unknown")
        self.model = table.get("model", "")
        self.prints = table.get("prints", "")
        self.roles = table.get("operands", "").split()
        self.clusters = table.get("style") != "single-dash"
        self.valued = frozenset(option for key in _OPTIONS for option in self.options(key))

    def options(self, key: str) -> list[str]:
        return self.table.get(key, "").split()

    @cached_property
    def rules(self) -> dict[str, list[Pattern]]:
        given = (verdict for verdict in VERDICTS if verdict in self.table)
        return {it: [Pattern(text) for text in self.table[it].split(",") if text.strip()] for it in given}

    @cached_property
    def has_risky_options(self) -> bool:
        return any(it.options and not it.words for verdict in HAZARDS for it in self.rules.get(verdict, ()))

    def hazards(self, arguments: Arguments) -> list[str]:
        return [name for name in HAZARDS if any(it.matches(arguments) for it in self.rules.get(name, ()))]

    def verdict(self, arguments: Arguments) -> tuple[str, int]:
        """What the call does, and how many operands said so. A hazard wins; otherwise the longest pattern does."""
        best, size, words = self.default, 0, 0
        for verdict, patterns in self.rules.items():
            for pattern in patterns if verdict not in WRAPPERS else ():
                if pattern.size > size and pattern.matches(arguments):
                    if verdict not in EVERYDAY:
                        return verdict, len(pattern.words)
                    best, size, words = verdict, pattern.size, len(pattern.words)
        return best, words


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
    roles = (it.rstrip("*") for it in table.get("operands", "").split())
    return next((f"`{it}` is no role of an operand. {nearest(it, ROLES)}" for it in roles if it not in ROLES), "")


@cache
def packaged(name: str) -> dict[str, Table]:
    return dict(_tables(Path(__file__).with_name(f"{name}.toml")))


@cache
def name_words(group: str) -> frozenset[str]:
    return frozenset(tomllib.loads(Path(__file__).with_name("names.toml").read_text("utf-8"))[group].split())


def _extended(table: Table, more: Table) -> Table:
    def both(key: str) -> str:
        separator = "," if key in VERDICTS else " "
        return more[key] if key in (*_SINGLE, "name") or key not in table else table[key] + separator + more[key]

    return table | {key: both(key) for key in more}


class Knowledge:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._seen: list[tuple[str, int, int]] = []
        self._own: list[tuple[str, Table]] = []
        self._programs: dict[str, Program] = {}

    def refresh(self) -> None:
        """Takes up any change to the user's files."""
        try:
            with os.scandir(self._folder) as entries:
                files = [it for it in entries if it.name.endswith(".toml") and it.is_file()]
                seen = sorted((it.path, it.stat().st_mtime_ns, it.stat().st_size) for it in files)
        except (FileNotFoundError, NotADirectoryError):
            seen = []
        with self._lock:
            if seen != self._seen:
                self._own = [entry for path, _, _ in seen for entry in _tables(Path(path))]
                self._seen, self._programs = seen, {}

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
                children = frozenset(child for parent, _, child in families if parent == table["name"])
                self._programs[name] = Program(table, children)
            return self._programs[name]
