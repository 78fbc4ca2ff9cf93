"""The loop's file tools. They run in Gatepost's own process, so they keep to the checkout by themselves."""

import os
from itertools import islice
from pathlib import Path

from gatepost.core.text import counted, printable

MAX_BYTES = 8 * 1024 * 1024
PAGE = 30_000  # characters


class Refused(Exception):
    """A call that was not carried out. The model reads the message."""


def inside(checkout: Path, name: str) -> Path:
    root = checkout.resolve()
    path = Path(os.path.realpath(root / name))
    if not path.is_relative_to(root):
        raise Refused(f"{name} is outside the checkout.")
    if any(part.casefold() == ".git" for part in path.relative_to(root).parts):
        raise Refused(f"{name} is git's own, which the file tools leave alone.")
    return path


def read(path: Path, line: int) -> str:
    if path.is_dir():
        lines = sorted(
            f"{printable(it.name)}{'/' * it.is_dir()}\n"
            for it in path.iterdir()
            if it.name != ".git"
        )
    else:
        lines = _lines(_text(path).removeprefix("\ufeff").replace("\r\n", "\n"))
    page = ""
    for number, text in enumerate(islice(lines, line - 1, None), line):
        if page and len(page) + len(text) > PAGE:
            return f"{printable(page)}[Read on from line {number} of {len(lines)}]"
        page += text if len(text) <= PAGE else f"{text[:PAGE]}[The rest of this line is left out]\n"
    return printable(page) or f"[Nothing here: it has {counted(len(lines), 'line')}]"


def write(path: Path, content: str) -> str:
    if path.exists() and not path.is_file():
        raise Refused("That is not a regular file.")
    data = content.encode(errors="surrogateescape")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return f"Wrote {counted(len(data), 'byte')}."


def edit(path: Path, old: str, new: str) -> str:
    text = _text(path)
    # `read` shows every line ending as LF
    if "\r\n" in text and (old not in text or "\n" not in old):
        old, new = (it.replace("\r\n", "\n").replace("\n", "\r\n") for it in (old, new))
    if (found := text.count(old)) != 1:
        raise Refused(
            f"`old` must occur exactly once, and it occurs {counted(found, 'time')}. Nothing "
            "was changed."
        )
    return write(path, text.replace(old, new))


def _lines(text: str) -> list[str]:
    *whole, rest = text.split("\n")
    return [f"{it}\n" for it in whole] + [rest] * bool(rest)


def _text(path: Path) -> str:
    """Bytes that are not UTF-8 survive an edit, as surrogates."""
    if not path.is_file():
        raise Refused("There is no such file.")
    if path.stat().st_size > MAX_BYTES:
        raise Refused("The file is larger than 8 MB. Search it instead.")
    if b"\0" in (data := path.read_bytes()):
        raise Refused("The file is not text.")
    return data.decode(errors="surrogateescape")
