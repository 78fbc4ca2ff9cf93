"""The user's rules, and matching those that deny or ask.

Such a rule also matches wrapped and reordered forms of its command. allow_rules.py is stricter.
"""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from urllib.parse import urlsplit

from msgspec import Struct

from gatepost.config.actions import TYPED_RULE
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import (
    Analysis,
    CommandPart,
    Effect,
    EffectKind,
    FileEffect,
    NetworkEffect,
)

_SEPARATOR = re.compile(r"(\|\||&&|[|;])")
_SYNTAX = "|&;<>`()\n"


class Anchors(Struct, frozen=True):
    """What a rule's paths are relative to."""

    root: str
    home: str


def wildcard(pattern: str, text: str) -> bool:
    """Return whether text matches a pattern, in which `*` is any text and a final ` *` may be none.

    It never backtracks, so no pattern is slow.
    """
    if pattern.endswith(" *"):
        text += " "
    first, *rest = pattern.split("*")
    if not rest:
        return text == first
    if not text.startswith(first):
        return False
    position = len(first)
    for piece in rest[:-1]:
        if (found := text.find(piece, position)) < 0:
            return False
        position = found + len(piece)
    return len(text) - len(rest[-1]) >= position and text.endswith(rest[-1])


def _spaced(line: str) -> str:
    words = " ".join(filter(None, line.strip().replace("\t", " ").split(" ")))
    return " ".join(piece.strip(" ") for piece in _SEPARATOR.split(words))


class Rule(Struct, frozen=True):
    """One rule: a command's pattern, or `SUBJECT(PATTERN)` such as `read(*.csv)`."""

    text: str  # as the user wrote it
    subject: str  # empty for a command
    pattern: str

    @property
    def is_compound(self) -> bool:
        return any(character in self.pattern for character in _SYNTAX)

    def stops(self, action: Action, analysis: Analysis, anchors: Anchors) -> list[int]:
        """Return the parts that an ask or a deny rule applies to."""
        if self.subject:
            parts = [effect.part for effect in analysis.effects if self._touches(effect, anchors)]
            return [0, *parts] if self.names_call(action) else parts
        if action.tool is not Tool.SHELL:
            return []
        starts = self._starts_among(analysis.parts, action.command)
        if starts:
            return starts
        first_word = re.split(r"[ *]", self.pattern)[0]
        opens_alike = action.command.lstrip().startswith(first_word)
        if opens_alike and wildcard(self.pattern, _spaced(action.command)):
            return [0]
        return []

    def _starts_among(self, parts: Sequence[CommandPart], line: str) -> list[int]:
        """Return each place at which the rule's commands follow one another among the parts."""
        pieces = [piece.strip() for piece in _SEPARATOR.split(self.pattern)]
        patterns = pieces[::2]
        for separator in pieces[1::2]:
            if separator not in line and not any(separator in part.text for part in parts):
                return []
        return [
            start
            for start in range(len(parts) - len(patterns) + 1)
            if all(map(_resembles, patterns, parts[start : start + len(patterns)]))
        ]

    def spells(self, line: str) -> bool:
        """Return whether the rule matches shell text with no `*` standing for shell syntax."""
        if self.subject or any(
            line.strip().count(character) != self.pattern.count(character) for character in _SYNTAX
        ):
            return False
        return wildcard(self.pattern, _spaced(line))

    def names_command(self, part: CommandPart) -> bool:
        return not self.subject and bool(part.argv) and wildcard(self.pattern, " ".join(part.argv))

    def names_call(self, action: Action) -> bool:
        match self.subject:
            case "mcp":
                pattern = self.pattern if "/" in self.pattern else f"{self.pattern}/*"
                return action.tool is Tool.MCP and wildcard(
                    pattern, f"{action.server}/{action.name}"
                )
            case "spawn":
                return action.tool is Tool.SPAWN and wildcard(
                    self.pattern.lower(), action.helper.lower()
                )
            case "tool":
                return wildcard(self.pattern, action.name)
            case _:
                return False

    def names_effect(self, effect: Effect, anchors: Anchors) -> bool:
        if self.subject == "fetch":
            match effect:
                case NetworkEffect(kind=EffectKind.FETCH | EffectKind.SEND):
                    return wildcard(self.pattern.lower(), _host(effect.host))
        if not self._concerns(effect):
            return False
        return any(
            wildcard(pattern, effect.path)
            or wildcard(pattern.rstrip("/") + "/*", effect.path + "/")
            for pattern in self._paths(anchors)
        )

    def _touches(self, effect: Effect, anchors: Anchors) -> bool:
        """Return whether the rule names the effect, or a path in a folder that it changes whole."""
        if self.names_effect(effect, anchors):
            return True
        if self.subject != "write" or not isinstance(effect, FileEffect):
            return False
        takes_whole_folder = effect.changes_path and effect.recursive and not effect.names
        folder = effect.path.rstrip("/") + "/"
        return takes_whole_folder and any(path.startswith(folder) for path in self._paths(anchors))

    def _concerns(self, effect: Effect) -> bool:
        if self.subject == "read":
            return effect.kind is EffectKind.READ
        return self.subject == "write" and effect.changes_path

    def _paths(self, anchors: Anchors) -> Iterator[str]:
        pattern = self.pattern
        if pattern.partition("/")[0] == "~":
            pattern = anchors.home + pattern[1:]
        for form in {pattern, pattern.replace("**/", "")}:
            # An effect's path has its symlinks resolved.
            yield os.path.realpath(os.path.join(anchors.root, form))


@lru_cache(maxsize=64)
def parsed(rules: tuple[str, ...]) -> tuple[Rule, ...]:
    return tuple(map(_parse, rules))


def _parse(text: str) -> Rule:
    typed = TYPED_RULE.fullmatch(text.strip())
    if typed:
        return Rule(text, typed[1], typed[2])
    return Rule(text, "", _spaced(text))


def stopping(
    rules: tuple[str, ...], action: Action, analysis: Analysis, anchors: Anchors
) -> dict[int, str]:
    """For each part, the first of the rules that applies to it."""
    return {
        part: rule.text
        for rule in reversed(parsed(rules))
        for part in rule.stops(action, analysis, anchors)
    }


def _host(address: str) -> str:
    try:
        return urlsplit(address if "//" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


def _resembles(pattern: str, part: CommandPart) -> bool:
    """Return whether a part is the pattern's command, by any path and with options in any order."""
    if not part.argv:
        return False
    if wildcard(pattern, part.text) or wildcard(pattern, " ".join(part.argv)):
        return True
    program = os.path.basename(part.argv[0])
    words = part.argv[1:]
    wanted = pattern.split(" ")
    if not wildcard(wanted[0].removeprefix("./"), program):
        return False
    given = _options(words)
    if not all(any(wildcard(option, flag) for flag in given) for option in _options(wanted[1:])):
        return False
    rest = " ".join([program, *(word for word in wanted[1:] if not word.startswith("-"))])
    return any(wildcard(rest, " ".join([program, *operands])) for operands in _operands(words))


def _options(words: Iterable[str]) -> set[str]:
    options: set[str] = set()
    for word in words:
        if re.fullmatch(r"-[A-Za-z]{2,4}", word):
            options.update(f"-{letter}" for letter in word[1:])
        elif word.startswith("-"):
            options.add(word)
    return options


def _operands(words: Sequence[str]) -> Iterator[list[str]]:
    """Yield the words that are not options, with and without what may be a leading option's value."""
    for start, word in enumerate(words[:16]):
        if not word.startswith("-"):
            yield [operand for operand in words[start:] if not operand.startswith("-")]
            if not start or not words[start - 1].startswith("-") or "=" in words[start - 1]:
                return
    if all(word.startswith("-") for word in words):
        yield []
