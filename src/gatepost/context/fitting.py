"""Keeping the context within a limit, which is in bytes of UTF-8. These functions are pure."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from msgspec import Struct

from gatepost.context.composition import ContextSection
from gatepost.context.layers import PACKAGED, Owner
from gatepost.core.text import counted, listed
from gatepost.system import secrets

# The parts take turns, in order, for a tenth of the room, then for a quarter, then for the rest. So the most
# important get the most, and no long one shuts the others out.
_ROUNDS = (10, 4, 1)
_LEAST = 120  # a shorter excerpt would say nothing
_INDEX = 300  # for naming the parts that are left out

Pointer = Callable[[ContextSection], str]  # says where the whole of a part is


class Excerpt(Struct, frozen=True):
    part: ContextSection
    text: str  # empty if there was no room
    whole: bool


def size(text: str) -> int:
    return len(text.encode())


def fit(parts: Sequence[ContextSection], room: int, pointer: Pointer) -> list[Excerpt]:
    """Each excerpt leaves room for its heading."""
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
    if not parts:
        return "", []
    excerpts = fit(
        parts, limit - size(_opening()) - _INDEX, lambda section: f"context part {section.name}"
    )
    blocks = [
        _opening(),
        *(f"{_heading(excerpt.part)}\n{excerpt.text}" for excerpt in excerpts if excerpt.text),
    ]
    if absent := [excerpt.part.name for excerpt in excerpts if not excerpt.text]:
        blocks.append(
            clipped(f"=== Parts that did not fit: {_one_line(listed(absent))}", _INDEX - 20)
        )
    return "\n\n".join([*blocks, "=== end"]), excerpts


def pages(text: str, room: int) -> list[str]:
    found = []
    start = 0
    while start < len(text):
        found.append(clipped(text[start : start + room + 1], room))
        start += len(found[-1])
        start += text.startswith("\n", start)
    return found or [""]


def clipped(text: str, room: int) -> str:
    """At the end of a line, unless that would waste most of the room."""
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
    """With no credential, and no line that could pass for a heading. Only as much as could be shown is searched."""
    if part.owner is Owner.PACKAGE:
        return part.text
    text = secrets.redact(part.text[: 2 * room])
    if size(text) <= room and len(part.text) > 2 * room:
        text = secrets.redact(part.text)
    return re.sub(r"(?m)^(?==== )", r"\\", text)


def _heading(part: ContextSection) -> str:
    return f"=== {_one_line(part.name)} ({part.kind})"


def _one_line(text: str) -> str:
    """A file's name may hold a line break, and after it what looks like a heading."""
    return " ".join(text.split())


@cache
def _opening() -> str:
    return (PACKAGED / "opening.md").read_text("utf-8").strip()
