"""Quotes and expansions, read afresh inside the spans that the grammar found, so that each checks the other.

Text here has one character for each byte, since the grammar's offsets count bytes.
"""

import re
from collections.abc import Callable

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

_PLAIN = re.compile(r"[^\s\\'\"$`;&|<>(){}]+", re.ASCII)
_QUOTED = re.compile(r"[^\\\"$`()}]+")
_BODY = re.compile(r"[^\\$`]+")
_BLANKS = re.compile(r"(?:[ \t]|\\\n)*")
_NAME = re.compile(r"[A-Za-z_]\w*|[0-9@*#?$!-]", re.ASCII)
_BRACED = re.compile(
    r"([#!]?)([A-Za-z_]\w*|\d+|[@*#?$!-])(?:\[([\w@*+ $-]*)\])?(:?[-=+?]|##?|%%?|//?|\^\^?|,,?|:|@[QULu]|(?=\}))",
    re.ASCII,
)
_ZSH_FLAGS = re.compile(r"[=~^+]+\w")  # as in `$=words`
_ANSI = re.compile(r"\$'((?:[^'\\]|\\.)*)'", re.DOTALL)
_BACKTICKS = re.compile(r"`((?:[^`\\]|\\.)*)`", re.DOTALL)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "e": "\x1b", "\\": "\\", "'": "'", '"': '"'}


def as_bytes(text: str) -> str:
    return text if text.isascii() else text.encode(errors="replace").decode("latin-1")


def as_text(raw: str) -> str:
    return raw if raw.isascii() else raw.encode("latin-1").decode(errors="replace")


def unescape(text: str) -> str:
    """Return text with its backslash escapes replaced, as in `$'...'` and printf.

    An escape that is not followed gives a NUL, which no word can hold.
    """

    def character(match: re.Match[str]) -> str:
        code = match[1]
        if code[0] == "x" and len(code) > 1:
            return chr(int(code[1:], 16))
        if code[0] in "01234567":
            return chr(int(code, 8) & 0xFF)
        return "\0" if code in "uUcEbfv" else _ESCAPES.get(code, match[0])

    return _ESCAPE.sub(character, text)


class Scanner:
    """Reads the words in a span of a script, a character at a time."""

    def __init__(
        self,
        source: str,
        substitution: Callable[[int], tuple[Node, int]],
        parse: Callable[[str], Node],
    ):
        self.source = source
        self.substitution = substitution  # the `$(...)` that starts at an offset, and where it ends
        self.parse = parse
        self.at = 0
        self.end = 0

    def words(self, start: int, end: int) -> list[Word]:
        self.at = start
        self.end = end
        words = []
        while self._take(_BLANKS) and self.at < end:
            first = self.at
            pieces = self._unquoted(" \t", strict=True)
            if self.source[first] == "#" and self.source[first - 1] != "=":
                raise Unreadable("a `#` that may start a comment")
            words.append(Word(tuple(pieces), as_text(self.source[first : self.at])))
        return words

    def loose(self, start: int, end: int) -> Word:
        """Return as one word a span whose operators are not the shell's: `[[ ]]`, or a pattern of
        `case`.
        """
        self.at = start
        self.end = end
        return Word(tuple(self._unquoted("", strict=False)), as_text(self.source[start:end]))

    def arithmetic(self, start: int, end: int) -> Word:
        self.at = start
        self.end = end
        word = Word((self._arithmetic(),), as_text(self.source[start:end]))
        if self.at != end:
            raise Unreadable("arithmetic that may be a subshell")
        return word

    def body(self) -> Word:
        self.at, self.end = 0, len(self.source)
        pieces: list[Piece] = []
        while self.at < self.end:
            plain = self._take(_BODY)
            pieces.append(Literal(as_text(plain[0]), True) if plain else self._special("$`\\"))
        return Word(tuple(pieces), "")

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.source, self.at, self.end):
            self.at = match.end()
        return match

    def _sees(self, *texts: str) -> bool:
        return self.source.startswith(texts, self.at, self.end)

    def _step(self, count: int = 1) -> str:
        if self.at + count > self.end:
            raise Unreadable("a quote or a bracket that is not closed")
        self.at += count
        return self.source[self.at - count : self.at]

    def _unquoted(self, stop: str, strict: bool) -> list[Piece]:
        pieces: list[Piece] = []
        while self.at < self.end and self.source[self.at] not in stop:
            character = self.source[self.at]
            plain = self._take(_PLAIN)
            if plain:
                pieces.append(Literal(as_text(plain[0]), False))
            elif character in "'\"" or self._sees("$'", '$"'):
                pieces += self._quotation()
            elif character == "\\":
                escaped = self._step(2)[1]
                if escaped != "\n":
                    pieces.append(Literal(as_text(escaped), True))
            elif character in "$`":
                pieces.append(self._expansion(quoted=False))
            elif self._sees("<(", ">("):
                pieces.append(Substitution(self._nested(), True, as_file=True))
            elif strict and character not in "{}":
                raise Unreadable(f"a {character!r} inside a word")
            else:
                pieces.append(Literal(self._step(), False))
        return pieces

    def _quotation(self) -> list[Piece]:
        if ansi := self._take(_ANSI):
            return [Literal(as_text(unescape(ansi[1])), True)]
        if self._sees("$"):
            self._step()
        if self._step() == "'":
            close = self.source.find("'", self.at, self.end)
            if close < 0:
                raise Unreadable("a quote or a bracket that is not closed")
            text = self._step(close - self.at)
            self._step()
            return [Literal(as_text(text), True)]
        pieces = self._quoted('"')
        self._step()
        return pieces or [Literal("", True)]

    def _quoted(self, stop: str) -> list[Piece]:
        pieces: list[Piece] = []
        while self.at < self.end and self.source[self.at] not in stop:
            plain = self._take(_QUOTED)
            if plain:
                pieces.append(Literal(as_text(plain[0]), True))
            elif self._sees('"'):
                pieces += self._quotation()
            else:
                pieces.append(self._special('$`\\"'))
        return pieces

    def _special(self, escapable: str) -> Piece:
        if self._sees("$", "`"):
            return self._expansion(quoted=True)
        if not self._sees("\\"):
            return Literal(self._step(), True)
        self._step()
        if self._sees("\n", *escapable):
            return Literal(self._step().strip("\n"), True)
        return Literal("\\", True)

    def _expansion(self, quoted: bool) -> Piece:
        backticks = self._take(_BACKTICKS)
        if backticks:
            escape = r'\\([$`\\"])' if quoted else r"\\([$`\\])"
            return Substitution(self.parse(re.sub(escape, r"\1", backticks[1])), quoted)
        if self._sees("`", "$\\\n", "$["):
            raise Unreadable("an unusual expansion")
        if self._sees("$(") and not self._sees("$(("):
            return Substitution(self._nested(), quoted)
        self._step()
        if self._sees("(("):
            return self._arithmetic()
        if self._sees("{"):
            return self._braced(quoted)
        name = self._take(_NAME)
        if name and self._sees("\\\n"):
            raise Unreadable("a variable whose name may go on in the next line")
        if name:
            return ParameterExpansion(name[0], quoted)
        if not quoted and self._take(_ZSH_FLAGS):
            raise Unreadable("an expansion that only zsh knows")
        return Literal("$", True)

    def _nested(self) -> Node:
        end = self.end
        body, self.at = self.substitution(self.at)
        self.end = end
        if self.at > end:
            raise Unreadable("a substitution that runs past its word")
        return body

    def _braced(self, quoted: bool) -> Piece:
        self._step()
        head = self._take(_BRACED)
        if not head:
            raise Unreadable("an unusual expansion")
        start = self.at
        if quoted:
            operand = tuple(self._quoted("}"))
        else:
            operand = tuple(self._unquoted("}", strict=False))
        apostrophes = sum(piece.text.count("'") for piece in operand if isinstance(piece, Literal))
        if quoted and apostrophes % 2:
            raise Unreadable("a quote inside an expansion")
        if quoted and Literal("$", True) in operand and '"' in self.source[start : self.at]:
            # bash takes the inner quotes away first
            raise Unreadable("a `$` that may start an expansion")
        self._step()
        prefix, name, index, operator = head.groups("")
        if prefix:
            operator = f"{prefix}of"
        return ParameterExpansion(name, quoted, index, operator, operand, braced=True)

    def _arithmetic(self) -> Computed:
        self._step(2)
        pieces: list[Piece] = []
        depth = 0
        while depth >= 0:
            pieces += self._quoted("()")
            depth += 1 if self._step() == "(" else -1
        if self._step() != ")":
            raise Unreadable("arithmetic that may be a subshell")
        return Computed(tuple(pieces))
