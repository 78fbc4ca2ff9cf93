"""Keeping the context within a limit, which is in bytes of UTF-8. These functions are pure."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from gatepost.context.composition import ContextSection
from gatepost.context.layers import Owner
from gatepost.core.data import load_text
from gatepost.core.text import counted, listed
from gatepost.system import secrets

# The parts take turns, in order, for a tenth of the room, then for a quarter, then for the rest. So
# the most important get the most, and no long one shuts the others out.
_ROUNDS = (10, 4, 1)
_LEAST = 120  # a shorter excerpt would say nothing
_INDEX = 300  # for naming the parts that are left out

Pointer = Callable[[ContextSection], str]  # says where the whole of a part is


class Excerpt(Struct, frozen=True):
    """As much of a section as there was room for."""

    part: ContextSection
    text: str  # empty if there was no room
    whole: bool


def size(text: str) -> int:
    return len(text.encode())


def fit(parts: Sequence[ContextSection], room: int, pointer: Pointer) -> list[Excerpt]:
    """Share the room between the sections, and return an excerpt of each. Headings count too."""
    texts = [_safe(section, room) for section in parts]
    frames = [size(_heading(section)) + 3 for section in parts]
    needs = [frame + size(text) for frame, text in zip(frames, texts, strict=True)]
    grants = [0] * len(parts)
    left = room
    for share in _ROUNDS:
        for index, need in enumerate(needs):
            more = min(left, min(need, room // share) - grants[index])
            grants[index] += more
            left -= more
    return [
        _excerpt(part, text, grant - frame, pointer)
        for part, text, grant, frame in zip(parts, texts, grants, frames, strict=True)
    ]


def for_session(parts: Sequence[ContextSection], limit: int) -> tuple[str, list[Excerpt]]:
    """Return the text that a session is given, and the excerpts that it is made of."""
    if not parts:
        return "", []
    room = limit - size(_opening()) - _INDEX
    excerpts = fit(parts, room, lambda section: f"context part {section.name}")
    blocks = [_opening()]
    absent = []
    for excerpt in excerpts:
        if excerpt.text:
            blocks.append(f"{_heading(excerpt.part)}\n{excerpt.text}")
        else:
            absent.append(excerpt.part.name)
    if absent:
        index = f"=== Parts that did not fit: {_one_line(listed(absent))}"
        blocks.append(clipped(index, _INDEX - 20))
    return "\n\n".join([*blocks, "=== end"]), excerpts


def pages(text: str, room: int) -> list[str]:
    """Split a text into pages of at most `room` bytes."""
    found = []
    start = 0
    while start < len(text):
        found.append(clipped(text[start : start + room + 1], room))
        start += len(found[-1])
        start += text.startswith("\n", start)
    return found or [""]


def clipped(text: str, room: int) -> str:
    """Return the start of a text, cut at a line's end unless that would waste most of the room."""
    if size(text) <= room:
        return text
    start = text.encode()[: max(room, 0)].decode(errors="ignore")
    lines = start.rpartition("\n")[0]
    return lines if len(lines) > len(start) // 3 else start


def _excerpt(part: ContextSection, text: str, room: int, pointer: Pointer) -> Excerpt:
    if size(text) <= room:
        return Excerpt(part, text, True)

    def note(shown: str) -> str:
        more = max(part.text.count("\n") - shown.count("\n"), 1)
        return f"\n[{counted(more, 'more line')}: {_one_line(pointer(part))}]"

    room -= size(note(""))
    shown = clipped(text, room).rstrip()
    return Excerpt(part, shown + note(shown) if room >= _LEAST else "", False)


def _safe(part: ContextSection, room: int) -> str:
    """Return a section's text without credentials, or lines that could pass for a heading.

    Only as much as could be shown is searched.
    """
    if part.owner is Owner.PACKAGE:
        return part.text
    text = secrets.redact(part.text[: 2 * room])
    if size(text) <= room and len(part.text) > 2 * room:
        text = secrets.redact(part.text)
    return re.sub(r"(?m)^(?==== )", r"\\", text)


def _heading(part: ContextSection) -> str:
    return f"=== {_one_line(part.name)} ({part.kind})"


def _one_line(text: str) -> str:
    """Join a text's lines.

    A file's name may hold a line break, and then what looks like a heading.
    """
    return " ".join(text.split())


@cache
def _opening() -> str:
    return load_text("context/packaged/opening.md").strip()
