"""Make's variables and functions, expanded into shell text.

What cannot be known is left for the shell's reader to doubt. An undefined `$(NAME)` becomes
`${NAME}`, `$(shell date)` becomes `$(date)`, and a function that is not followed becomes
`${unknown:-ITS WORDS}`. Conditions are not decided, so a variable keeps every value that it is
ever given, and a text has several expansions.
"""

import posixpath
import re
from collections.abc import Callable, Mapping
from typing import Protocol

from msgspec import Struct

from gatepost.shell import limits
from gatepost.shell.limits import Unreadable
from gatepost.shell.taskfiles.make_syntax import Assignment, split_outside_references

_BUILT_IN = {"MAKE": "make", "RM": "rm -f", "CC": "cc", "CXX": "g++", "AR": "ar"}
_BRACKETS = {"(": re.compile(r"[()]"), "{": re.compile(r"[{}]")}
_FUNCTION = re.compile(r"([a-z-]+)[ \t]+(.*)", re.DOTALL)
_SUBSTITUTION = re.compile(r"([^:]+):([^=]*)=(.*)")
_PATH = re.compile(r"[\w./+-]+")
_DEEPEST = 30  # references inside each other


class MakeActions(Protocol):
    """What the functions that reach outside their text need."""

    def evaluate(self, text: str) -> None: ...

    def run(self, command: str) -> None: ...

    def glob(self, pattern: str) -> list[str]: ...


class _Definition(Struct, frozen=True):
    """One value that a variable is given, before expansion."""

    text: str
    file: str = ""


class Variables:
    """The variables of one run of make."""

    def __init__(self, overrides: Mapping[str, str], actions: MakeActions) -> None:
        self._overrides = overrides
        self._actions = actions
        self._definitions: dict[str, list[_Definition]] = {}
        self.used: set[str] = set()  # every name that was looked up
        self.files_used: set[str] = set()  # those that defined the values; the caller clears it
        self._choice = 0  # which of a variable's values is taken
        self._choices = 1  # the most values that a variable in the present text has
        self._depth = 0
        self._references = 0

    def assign(self, assignment: Assignment, file: str) -> None:
        """Add a value that a variable may have."""
        name = self._expand(assignment.name, {})
        if name in self._overrides and "override" not in assignment.modifiers:
            return
        value = assignment.value
        if assignment.operator == "!=":
            value = f"$(shell {value})"
        if assignment.operator not in ("=", "?=") and re.search(r"\$[({](eval|shell)\s", value):
            self.expansions(value)  # make calls these functions as it reads the line

        itself = f"$({name})"
        value = value.replace(f"${{{name}}}", itself)
        if assignment.operator == "+=":
            value = f"{itself} {value}"
        earlier = self._definitions.get(name, [])
        if itself in value:
            self._definitions[name] = [
                _Definition(_bounded(value.replace(itself, definition.text)), file)
                for definition in earlier or [_Definition("")]
            ]
        elif all(definition.text != value for definition in earlier):
            self._definitions[name] = [*earlier, _Definition(value, file)]

    def is_defined(self, name: str) -> bool:
        return name in self._definitions

    def expansions(self, text: str, local: Mapping[str, str] | None = None) -> list[str]:
        """Return what a text may expand to. Each value of each variable is in at least one."""
        if "$" not in text:
            return [text]
        outer = (self._choice, self._choices)  # `$(eval)` comes here in the midst of an expansion
        self._choice = 0
        self._choices = 1
        texts = []
        while self._choice < self._choices:
            texts.append(self._expand(text, local or {}))
            self._choice += 1
        self._choice, self._choices = outer
        return list(dict.fromkeys(texts))

    def _expand(self, text: str, local: Mapping[str, str]) -> str:
        expanded = ""
        position = 0
        while (dollar := text.find("$", position)) >= 0:
            expanded += text[position:dollar]
            reference, position = _reference_at(text, dollar)
            expanded = _bounded(expanded + self._reference(reference, local))
        return expanded + text[position:]

    def _reference(self, reference: str, local: Mapping[str, str]) -> str:
        if reference == "$":
            return "$"
        self._references += 1
        if self._references > limits.MAKE_REFERENCES:
            raise Unreadable(f"a makefile with more than {limits.MAKE_REFERENCES:,} references")
        if self._depth == _DEEPEST:
            return _unknown("")
        self._depth += 1
        try:
            if function := _FUNCTION.fullmatch(reference):
                return self._function(function[1], function[2], local)
            name = self._expand(reference, local)
            if substitution := _SUBSTITUTION.fullmatch(name):
                name, old, new = substitution.groups()
                stem = "" if "%" in old else "%"
                return _patsubst(stem + old, stem + new, self._variable(name, local))
            return self._variable(name, local)
        finally:
            self._depth -= 1

    def _variable(self, name: str, local: Mapping[str, str]) -> str:
        if name in local:
            return local[name]
        self.used.add(name)
        definitions = self._definitions.get(name)
        if definitions:
            self._choices = max(self._choices, len(definitions))
            definition = definitions[min(self._choice, len(definitions) - 1)]
            self.files_used.add(definition.file)
            return self._expand(definition.text, local)
        if name in self._overrides:
            return self._expand(self._overrides[name], local)
        if name in _BUILT_IN:
            return _BUILT_IN[name]
        return "${" + name + "}" if name.isidentifier() else _unknown("")

    def _function(self, name: str, text: str, local: Mapping[str, str]) -> str:
        written = split_outside_references(text, ",")
        if name == "shell":
            command = self._expand(text, local)
            self._actions.run(command)
            return f"$({command})"
        if name == "eval":
            self._actions.evaluate(self._expand(text, local))
            return ""
        if name == "foreach" and len(written) > 2:
            variable, words, body = split_outside_references(text, ",", 2)
            return " ".join(
                self._expand(body, {**local, variable.strip(): word})
                for word in self._expand(words, local).split()
            )

        arguments = [self._expand(argument, local) for argument in written]
        if name in ("info", "warning", "error"):
            return ""
        if name == "call":
            numbered = {str(number): argument for number, argument in enumerate(arguments)}
            return self._variable(arguments[0].strip(), {**local, **numbered})
        if name == "if" and len(arguments) > 1:
            self._choices = max(self._choices, 2)
            return [*arguments, ""][min(self._choice, 1) + 1]
        if any("$" in argument for argument in arguments):
            return _unknown(" ".join(arguments))
        if name == "wildcard":
            patterns = arguments[0].split()
            return " ".join(path for pattern in patterns for path in self._actions.glob(pattern))
        function = _TEXT_FUNCTIONS.get((name, len(arguments)))
        return function(*arguments) if function else _unknown(" ".join(arguments))


def stem_of(pattern: str, word: str) -> str | None:
    """Return what the `%` of a pattern stands for in a word, or None if the word does not match."""
    start, percent, end = pattern.partition("%")
    if not percent:
        return "" if word == pattern else None
    if len(word) >= len(start) + len(end) and word.startswith(start) and word.endswith(end):
        return word[len(start) : len(word) - len(end)]
    return None


def _reference_at(text: str, dollar: int) -> tuple[str, int]:
    """Return what the `$` at an offset refers to, and the offset after the reference."""
    opener = text[dollar + 1 : dollar + 2]
    if opener not in _BRACKETS:
        return opener or "$", dollar + 2
    depth = 0
    for bracket in _BRACKETS[opener].finditer(text, dollar):
        depth += 1 if bracket[0] == opener else -1
        if not depth:
            return text[dollar + 2 : bracket.start()], bracket.end()
    raise Unreadable("a makefile with a reference that is not closed")


def _bounded(text: str) -> str:
    if len(text) > limits.SCRIPT_BYTES:
        raise Unreadable(f"a makefile with a value of more than {limits.SCRIPT_BYTES:,} bytes")
    return text


def _unknown(words: str) -> str:
    return "${unknown:-" + ",".join(_PATH.findall(words)) + "}"


def _subst(old: str, new: str, text: str) -> str:
    _bounded(new * min(text.count(old), limits.SCRIPT_BYTES // max(len(new), 1) + 1))
    return text.replace(old, new)


def _patsubst(old: str, new: str, text: str) -> str:
    if "$" in text:
        return _unknown(text)
    replaced = ""
    for word in text.split():
        stem = stem_of(old.strip(), word)
        result = word if stem is None else new.strip().replace("%", stem, 1)
        replaced = _bounded(f"{replaced} {result}")
    return replaced.strip()


def _matches_any(patterns: str, word: str) -> bool:
    return any(stem_of(pattern, word) is not None for pattern in patterns.split())


def _filter(patterns: str, text: str) -> str:
    return " ".join(word for word in text.split() if _matches_any(patterns, word))


def _filter_out(patterns: str, text: str) -> str:
    return " ".join(word for word in text.split() if not _matches_any(patterns, word))


# By name and number of arguments.
_TEXT_FUNCTIONS: dict[tuple[str, int], Callable[..., str]] = {
    ("subst", 3): _subst,
    ("patsubst", 3): _patsubst,
    ("filter", 2): _filter,
    ("filter-out", 2): _filter_out,
    ("addprefix", 2): lambda prefix, text: _patsubst("%", f"{prefix}%", text),
    ("addsuffix", 2): lambda suffix, text: _patsubst("%", f"%{suffix}", text),
    ("strip", 1): lambda text: " ".join(text.split()),
    ("sort", 1): lambda text: " ".join(sorted(set(text.split()))),
    ("firstword", 1): lambda text: "".join(text.split()[:1]),
    ("lastword", 1): lambda text: "".join(text.split()[-1:]),
    ("notdir", 1): lambda text: " ".join(map(posixpath.basename, text.split())),
}
