"""Words become values: braces, `~`, variables, substitutions, splitting and globs, in bash's order."""

import os
import re
from collections.abc import Callable, Iterable
from fnmatch import fnmatchcase
from glob import escape
from itertools import pairwise

from msgspec.structs import replace

from gatepost.shell import limits, variables
from gatepost.shell.disk import MAGIC, Disk
from gatepost.shell.limits import Unreadable
from gatepost.shell.syntax.tree import (
    Computed,
    Literal,
    Node,
    ParameterExpansion,
    Piece,
    Substitution,
    Word,
)
from gatepost.shell.value import (
    HOLE,
    NOTHING,
    NUMBER,
    UNKNOWN,
    Selection,
    ShellState,
    Value,
    derived,
    joined,
)

_RANGE = re.compile(r"(-?\d{1,9})\.\.(-?\d{1,9})|([a-zA-Z])\.\.([a-zA-Z])")
_SPECIAL = re.compile(r"[~*?\[{]")
_TILDE = re.compile(r"~([^/]*)")
_OPEN, _COMMA, _CLOSE = (Literal(it, False) for it in "{,}")
Field = list[tuple[Value, bool]]  # each stretch of one word, and whether it was quoted


class Expander:
    def __init__(
        self, state: ShellState, disk: Disk, substitute: Callable[[Node, ShellState], Value]
    ) -> None:
        self.state = state
        self.disk = disk
        self.substitute = substitute

    def words(self, words: Iterable[Word]) -> list[Value]:
        values = []
        for word in words:
            only = word.pieces[0] if len(word.pieces) == 1 else None
            if isinstance(only, Literal) and (only.quoted or not _SPECIAL.search(only.text)):
                values.append(Value(only.text))
                continue
            for pieces in _braces(word.pieces):
                for field in self._fields(pieces):
                    values += [
                        it if it.exact else replace(it, source=word.source)
                        for it in self._globbed(field)
                    ]
        return values

    def one(self, pieces: tuple[Piece, ...]) -> Value:
        """As in an assignment or a heredoc, where nothing is split or globbed."""
        return _concatenated([joined(self._piece(it), " ") for it in self._tilde(pieces)])

    def _tilde(self, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
        first = pieces[0] if pieces else None
        if not isinstance(first, Literal) or first.quoted:
            return pieces
        name, equals, text = (
            first.text.partition("=") if re.match(r"\w+=~", first.text) else ("", "", first.text)
        )
        if not (tilde := _TILDE.match(text)):
            return pieces
        variable = {"": "HOME", "+": "PWD", "-": "OLDPWD"}.get(tilde[1])
        home = os.path.expanduser(tilde[0]) if not variable else ""
        start = (
            ParameterExpansion(variable, True)
            if variable
            else Literal(home if home[0] == "/" else f"/home/{tilde[1]}", True)
        )
        return (
            Literal(name + equals, False),
            start,
            Literal(text[tilde.end() :], False),
            *pieces[1:],
        )

    def _fields(self, pieces: tuple[Piece, ...]) -> list[Field]:
        fields: list[Field] = [[]]
        for piece in self._tilde(pieces):
            quoted = isinstance(piece, Computed) or piece.quoted
            values = self._piece(piece)
            if not quoted and not isinstance(piece, Literal):
                values = [part for value in values for part in self._split(value)]
            for place, value in enumerate(values):
                if place:
                    fields.append([])
                if value.text or quoted:
                    fields[-1].append((value, quoted))
        return [field for field in fields if field]

    def _split(self, value: Value) -> list[Value]:
        if "IFS" in self.state.variables and not value.among:
            return [value.saying(HOLE)]
        texts = re.split(r"[ \t\n]+", value.text, maxsplit=limits.STEPS)
        if len(texts) > limits.STEPS:
            raise Unreadable(f"a value of more than {limits.STEPS:,} words")
        return [value] if len(texts) == 1 or value.among else [value.saying(text) for text in texts]

    def _globbed(self, field: Field) -> list[Value]:
        value = _concatenated([it for it, _ in field])
        if not MAGIC.search("".join(it.text for it, quoted in field if not quoted)):
            return [value]
        if not value.exact or not (self.state.cwd or value.text.startswith("/")):
            return [replace(value, text=value.text.replace("*", HOLE))]
        pattern = "".join(escape(it.text) if quoted else it.text for it, quoted in field)
        folder = os.path.join(self.state.cwd, os.path.dirname(MAGIC.split(pattern)[0]))
        # What others keep in a shared temporary folder is taken as a whole, not as so many scratch files.
        if not (
            pattern.endswith("*")
            and not os.path.basename(pattern).strip("*.")
            and _is_shared(folder)
        ):
            matches = self.disk.glob(pattern, self.state.cwd)
            if len(matches) <= limits.WORDS:
                return [value.saying(it) for it in matches] or [value]
        return [
            Value(
                HOLE,
                among=(Selection(self.disk.resolve(folder), (os.path.basename(pattern) or "*",)),),
            )
        ]

    def _piece(self, piece: Piece) -> list[Value]:
        match piece:
            case Literal():
                return [Value(piece.text)]
            case Computed():
                self.one(piece.inner)
                return [NUMBER]
            case Substitution():
                output = self.substitute(piece.body, self.state)
                if piece.as_file:
                    return [replace(output.saying("/dev/fd/63"), content=output)]
                return [replace(output, text=output.text.rstrip("\n"), authored=False)]
            case ParameterExpansion():
                return self._parameter(piece)

    def _parameter(self, parameter: ParameterExpansion) -> list[Value]:
        values = variables.look_up(parameter.name, self.state)
        if parameter.index not in ("@", "*") and parameter.name not in ("@", "*"):
            index = parameter.index or "0"
            values = (
                (values[int(index) : int(index) + 1] or [NOTHING])
                if index.isdigit()
                else [derived(values)]
            )
        if not parameter.operator:
            return values
        operand = self.one(parameter.operand)
        if parameter.operator == "!of" and not parameter.index:
            return [Value(HOLE, secret=f"the variable that ${parameter.name} names")]
        if parameter.operator in ("=", ":="):
            self.state = self.state.setting(parameter.name, derived([operand, *values]))
        known = parameter.name in self.state.variables or all(it.exact for it in values)
        return [_operated(it, parameter.operator, operand, known) for it in values or [NOTHING]]


def _is_shared(folder: str) -> bool:
    return os.path.isdir(folder) and bool(os.stat(folder).st_mode & 0o1000)


def _concatenated(values: list[Value]) -> Value:
    whole = joined(values)
    first = next((it for it in values if it.text), NOTHING)
    if not first.among or whole is first:
        return whole
    # `$file.bak` and `$folder/name` are still among the files that the first stretch came from.
    name = whole.text.rpartition("/")[2].replace(HOLE, "*")
    among = (
        ()
        if ".." in whole.text
        else tuple(Selection(it.folder, (name or "*",)) for it in first.among)
    )
    return replace(whole, among=among)


def _operated(value: Value, operator: str, operand: Value, known: bool) -> Value:
    if operator == "#of":
        return UNKNOWN
    if operator in (":+", "+"):
        return (operand if value.text else NOTHING) if value.exact else derived([operand])
    if operator in ("?", ":?"):
        return value
    if operator in (":-", ":=", "-", "="):
        return (
            (value if value.text or operator[0] != ":" else operand)
            if known
            else derived([value, operand])
        )
    if operator[0] in "#%" and value.exact and operand.exact and len(value.text) < 500:
        return value.saying(_trimmed(value.text, operator, operand.text))
    return replace(derived([value, operand]), among=value.among if operator[0] == "%" else ())


def _trimmed(text: str, operator: str, pattern: str) -> str:
    lengths = range(len(text) + 1)
    for length in reversed(lengths) if len(operator) == 2 else lengths:
        cut = length if operator[0] == "#" else len(text) - length
        dropped, kept = (text[:cut], text[cut:]) if operator[0] == "#" else (text[cut:], text[:cut])
        if fnmatchcase(dropped, pattern):
            return kept
    return text


def _braces(pieces: tuple[Piece, ...]) -> list[tuple[Piece, ...]]:
    if _OPEN not in pieces:
        return [pieces]
    split: list[Piece] = []
    for piece in pieces:
        plain = isinstance(piece, Literal) and not piece.quoted and piece.text
        split += [Literal(it, False) for it in re.split("(,)", plain) if it] if plain else [piece]
    done: list[tuple[Piece, ...]] = []
    pending = [tuple(split)]
    for _ in range(4 * limits.WORDS if len(split) < 2 * limits.WORDS else 0):
        if not pending:
            return done
        word = pending.pop()
        if choices := _first_braces(word):
            pending += reversed(choices)
        else:
            done.append(word)
    raise Unreadable("braces that make too many words")


def _first_braces(word: tuple[Piece, ...]) -> list[tuple[Piece, ...]]:
    opened: list[list[int]] = []
    closed: list[list[int]] = []
    for place, piece in enumerate(word):
        if piece == _OPEN:
            opened.append([place])
        elif piece == _COMMA and opened:
            opened[-1].append(place)
        elif piece == _CLOSE and opened:
            closed.append([*opened.pop(), place])
    for marks in sorted(closed):
        choices = [word[start + 1 : end] for start, end in pairwise(marks)]
        if len(choices) > 1 or (choices := _sequence(choices[0])):
            return [(*word[: marks[0]], *choice, *word[marks[-1] + 1 :]) for choice in choices]
    return []


def _sequence(inside: tuple[Piece, ...]) -> list[tuple[Piece, ...]]:
    only = inside[0] if len(inside) == 1 else None
    if not isinstance(only, Literal) or only.quoted or not (ends := _RANGE.match(only.text)):
        return []
    first, last = (int(ends[1]), int(ends[2])) if ends[1] else (ord(ends[3]), ord(ends[4]))
    if abs(last - first) > 26 or ends.end() < len(only.text) or re.search(r"\b0\d", only.text):
        return [(Computed(()),)]
    step = 1 if last >= first else -1
    return [
        (Literal(str(it) if ends[1] else chr(it), False),) for it in range(first, last + step, step)
    ]
