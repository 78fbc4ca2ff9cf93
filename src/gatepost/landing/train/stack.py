"""The train's rules, as pure functions of where each entry is."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Protocol, TypeVar


class Phase(Enum):
    """How far an entry has come."""

    BUILT = auto()
    CHECKING = auto()
    CHECKED = auto()
    REVIEWING = auto()
    JUDGED = auto()  # it has an outcome, which counts once all that it stands on has landed
    LEAVING = auto()  # at the head, its outcome is being acted on


class Stacked(Protocol):
    """What the rules need to know of an entry."""

    phase: Phase

    @property
    def base(self) -> str: ...

    @property
    def top(self) -> str | None:
        """The commit that those behind are built on; None if this one is not expected to land."""


Entry = TypeVar("Entry", bound=Stacked)


def sound(entries: Sequence[Stacked], tip: str) -> tuple[int, str]:
    """Return how many entries in a row stand on the right base, and the base for the next."""
    for index, entry in enumerate(entries):
        if entry.base != tip:
            return index, tip
        tip = entry.top or tip
    return len(entries), tip


def reviewable(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Yield the entries whose review may start.

    A review costs money, so it waits for the entry's own checks and for those of all that the
    entry stands on.
    """
    for entry in entries:
        if entry.phase is Phase.CHECKED:
            yield entry
        elif entry.top and entry.phase in (Phase.BUILT, Phase.CHECKING):
            return


def resized(window: int, most: int, *, landed: bool) -> int:
    """Return the next window: one more after a landing, and half after a failure."""
    if landed:
        return min(most, window + 1)
    return max(1, min(window, most) // 2)
