"""`gatepost count`: exact counts, which a model cannot make for itself."""

import shlex
from collections.abc import Iterable
from functools import partial
from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.core.error import Exit, GatepostError
from gatepost.operations import Changes, Who, operation

_CHUNK = 1024 * 1024


class Count(Struct, frozen=True):
    """The size of a text."""

    lines: int  # a last line with no line break counts
    words: int  # runs of anything but white space
    characters: int  # Unicode code points, line breaks included
    bytes: int


@operation("count", Who.ANYONE, Changes.NOTHING, tool="count", local=True)
def count(
    app: App,
    path: Annotated[str, "A UTF-8 text file."] = "",
    *,
    text: Annotated[str | None, "The text to count, in place of a file."] = None,
) -> Count:
    """Count the exact lines, words and characters of a file or a text."""
    if bool(path) == (text is not None):
        raise GatepostError(
            "usage", "Give either a path or a text.", "gatepost count README.md", Exit.USAGE
        )
    if text is not None:
        return _counted([text], len(text.encode()))
    file = app.cwd / (app.places.home / path[2:] if path.startswith("~/") else path)
    if not file.is_file():
        raise GatepostError(
            "no-file", f"There is no file {file}", "gatepost count --text TEXT", Exit.USAGE
        )
    try:
        with file.open(encoding="utf-8-sig", newline="") as stream:
            return _counted(iter(partial(stream.read, _CHUNK), ""), file.stat().st_size)
    except UnicodeDecodeError:
        raise GatepostError(
            "not-text", f"{file} is not UTF-8 text.", f"file {shlex.quote(str(file))}", Exit.USAGE
        ) from None


def _counted(chunks: Iterable[str], size: int) -> Count:
    """Count a text that comes in chunks. A word or a CRLF may lie across two of them."""
    lines = words = characters = 0
    last = "\n"
    for chunk in filter(None, chunks):
        lines += chunk.count("\n") + chunk.count("\r") - (last + chunk).count("\r\n")
        words += len(chunk.split()) - (not last.isspace() and not chunk[0].isspace())
        characters += len(chunk)
        last = chunk[-1]
    return Count(lines + (last not in "\r\n"), words, characters, size)
