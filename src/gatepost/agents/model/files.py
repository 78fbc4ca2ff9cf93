"""The loop's file tools.

They run in Gatepost's own process, so they keep to the checkout by themselves.
"""

import os
from io import StringIO
from itertools import islice
from pathlib import Path

from gatepost.core.text import counted, printable

MAX_BYTES = 8 * 1024 * 1024
PAGE = 30_000  # characters


class Refused(Exception):
    """A call that was not carried out. The model reads the message."""


def inside(checkout: Path, name: str) -> Path:
    """Return the real path of a name, and refuse one outside the checkout or inside `.git`."""
    root = checkout.resolve()
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise Refused(f"{name} is outside the checkout.")
    if any(part.casefold() == ".git" for part in path.relative_to(root).parts):
        raise Refused(f"{name} is git's own, which the file tools leave alone.")
    return path


def read(path: Path, line: int) -> str:
    """Return one page of a file or of a directory's listing, from a line on."""
    if path.is_dir():
        lines = _listing(path)
    else:
        lines = _lines(_text(path).removeprefix("\ufeff").replace("\r\n", "\n"))
    page = ""
    for number, text in enumerate(islice(lines, line - 1, None), line):
        if page and len(page) + len(text) > PAGE:
            return f"{printable(page)}[Read on from line {number} of {len(lines)}]"
        page += text[:PAGE]
        if len(text) > PAGE:
            page += "[The rest of this line is left out]\n"
    return printable(page) or f"[Nothing here: it has {counted(len(lines), 'line')}]"


def _listing(folder: Path) -> list[str]:
    lines = []
    for entry in folder.iterdir():
        if entry.name != ".git":
            ending = "/\n" if entry.is_dir() else "\n"
            lines.append(printable(entry.name) + ending)
    return sorted(lines)


def write(path: Path, content: str) -> str:
    if path.exists() and not path.is_file():
        raise Refused("That is not a regular file.")
    data = content.encode(errors="surrogateescape")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return f"Wrote {counted(len(data), 'byte')}."


def edit(path: Path, old: str, new: str) -> str:
    """Replace the one occurrence of `old`, and keep the file's line endings."""
    text = _text(path)
    if "\r\n" in text and (old not in text or "\n" not in old):
        # `read` shows every line ending as LF, so the model writes them that way.
        old = _with_crlf(old)
        new = _with_crlf(new)
    found = text.count(old)
    if found != 1:
        times = counted(found, "time")
        raise Refused(f"`old` must occur exactly once, and it occurs {times}. Nothing was changed.")
    return write(path, text.replace(old, new))


def _with_crlf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n")


def _lines(text: str) -> list[str]:
    """Split at line feeds alone, and keep them."""
    return StringIO(text, newline="\n").readlines()


def _text(path: Path) -> str:
    """Return a file's text. Bytes that are not UTF-8 become surrogates, and survive an edit."""
    if not path.is_file():
        raise Refused("There is no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise Refused("The file is larger than 8 MB. Search it instead.")
    data = path.read_bytes()
    if b"\0" in data:
        raise Refused("The file is not text.")
    return data.decode(errors="surrogateescape")
