"""A patch as files of numbered, highlighted lines."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from markupsafe import Markup, escape
from msgspec import Struct
from pygments import token
from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name

from gatepost.surfaces.escaping import harmless

MOST_LINES = 3000
_MOST_COLOURED = 30_000  # characters, since lexing is slow
_LONGEST_COLOURED = 400  # and on a long line, some lexers are very slow

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,\d+)? \+(\d{1,12})\b")
_NAMES = re.compile(r'(?:rename to|copy to|\+\+\+ "?b/|--- "?a/) ?(.*?)"?\t?$')
_UNREMARKABLE = ("diff --git ", "index ", "--- ", "+++ ", "rename to ", "similarity ")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_CLASSES = {
    token.Comment: "c",
    token.Keyword: "k",
    token.Operator.Word: "k",
    token.String: "s",
    token.Number: "n",
    token.Name.Builtin: "n",
    token.Name.Function: "f",
    token.Name.Class: "f",
    token.Name.Tag: "f",
}


class DiffLine(Struct, frozen=True):
    """One line of a hunk, with its numbers before and after."""

    kind: str
    old: int | None
    new: int | None
    html: Markup


class DiffFile(Struct, frozen=True):
    """One file of a patch, as far as the page has room for it."""

    name: str
    notes: list[str]  # such as its mode, or that it is binary
    added: int
    removed: int
    lines: list[DiffLine]
    left_out: int


@lru_cache(maxsize=8)
def files(patch: str) -> list[DiffFile]:
    found = []
    lines_left = MOST_LINES
    colour_left = _MOST_COLOURED
    for part in re.split(r"^(?=diff --git )", patch, flags=re.MULTILINE)[1:]:
        coloured = len(part) <= colour_left
        found.append(file := _file(part, lines_left, coloured=coloured))
        lines_left -= len(file.lines)
        colour_left -= len(part) if coloured else 0
    return found


def _file(part: str, most: int, *, coloured: bool) -> DiffFile:
    lines = part.removesuffix("\n").split("\n")
    start = next((at for at, line in enumerate(lines) if line.startswith("@@")), len(lines))
    head = lines[:start]
    body = lines[start:]
    name = _name(head)
    notes = [line for line in head if not line.startswith(_UNREMARKABLE)]
    added, removed = (sum(line.startswith(sign) for line in body) for sign in "+-")
    shown = list(_numbered(body[:most], _lexer(name) if coloured and body else None))
    return DiffFile(name, notes, added, removed, shown, len(body) - len(shown))


def _name(head: list[str]) -> str:
    both = head[0].removeprefix("diff --git ")
    named = [match[1] for line in head if (match := _NAMES.match(line))]
    return named[-1] if named else both[len(both) // 2 + 1 :].strip('"').removeprefix("b/")


@lru_cache(maxsize=256)
def _lexer(path: str) -> Lexer | None:
    """Return the lexer for a file.

    Pygments' own search by name looks for plugins each time, which takes longer than a page may.
    """
    name = path.rpartition("/")[2]
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        if aliases and any(fnmatchcase(name, pattern) for pattern in patterns):
            return get_lexer_by_name(aliases[0])
    return None


def _numbered(lines: list[str], lexer: Lexer | None) -> Iterator[DiffLine]:
    old = new = 0  # the numbers of the next lines
    for line in lines:
        hunk = _HUNK.match(line)
        if hunk:
            old = int(hunk[1])
            new = int(hunk[2])
        kind = _KINDS.get(line[:1])
        if kind is None:
            yield DiffLine("hunk", None, None, escape(harmless(line)))
            continue
        html = _coloured(harmless(line[1:].removesuffix("\r")), lexer)
        if kind == "added":
            yield DiffLine(kind, None, new, html)
            new += 1
        elif kind == "removed":
            yield DiffLine(kind, old, None, html)
            old += 1
        else:
            yield DiffLine(kind, old, new, html)
            old += 1
            new += 1


def _coloured(text: str, lexer: Lexer | None) -> Markup:
    """Colour one line by itself, so that an open comment cannot make later lines look idle."""
    if lexer is None or len(text) > _LONGEST_COLOURED:
        return escape(text)
    tokens = [
        (kind, value.replace("\n", ""))
        for _, kind, value in lexer.get_tokens_unprocessed(text + "\n")
    ]
    if "".join(value for _, value in tokens) != text:
        return escape(text)
    return Markup("".join(_span(kind, value) for kind, value in tokens))


def _span(kind: token._TokenType, text: str) -> str:
    name = next((_CLASSES[family] for family in kind.split() if family in _CLASSES), "")
    return f'<span class="{name}">{escape(text)}</span>' if name else escape(text)
