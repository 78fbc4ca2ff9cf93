"""The train's rules, as pure functions of where each entry is."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Protocol, TypeVar


class Phase(Enum):
    """How far an entry has come. With another top, only its facts are observed again."""

    BUILT = auto()
    OBSERVING = auto()  # its checks have passed, and the facts about its tests are due
    CHECKED = auto()
    REVIEWING = auto()
    JUDGED = auto()  # it has an outcome, which counts once all that it stands on has landed
    LEAVING = auto()  # at the head, its outcome is being acted on


class Stacked(Protocol):
    """What the rules need to know of an entry."""

    phase: Phase
    is_checked: bool  # its batch has passed

    @property
    def base(self) -> str: ...

    @property
    def top(self) -> str | None:
        """The commit that those behind are built on; None if this one is not expected to land."""

    @property
    def batch_top(self) -> "Stacked | None":
        """The last entry of its batch, if it is in one."""

    @property
    def is_out(self) -> bool:
        """Whether it has an outcome other than a pass."""

    @property
    def goes_alone(self) -> bool:
        """Whether it may share no batch."""


Entry = TypeVar("Entry", bound=Stacked)


def sound(entries: Sequence[Stacked], tip: str) -> tuple[int, str]:
    """Return how many entries in a row stand on the right base, and the base for the next."""
    for index, entry in enumerate(entries):
        if entry.base != tip:
            return index, tip
        tip = entry.top or tip
    return len(entries), tip


def next_batch(entries: Sequence[Entry], most: int) -> tuple[list[Entry], bool]:
    """Return the first entries that can be checked together, and whether more could join them.

    An entry that will not move the target is checked alone. In the middle of a batch it is passed
    over, because the target will never be at its base.
    """
    members: list[Entry] = []
    inside_a_batch = False
    for entry in entries:
        needs_checks = entry.batch_top is None and not entry.is_checked and not entry.is_out
        if not entry.top:
            if needs_checks and not members and not inside_a_batch:
                return [entry], False
        elif members and (entry.goes_alone or not needs_checks):
            return members, False
        elif needs_checks:
            members.append(entry)
            if entry.goes_alone or len(members) == most:
                return members, False
        else:
            inside_a_batch = entry.batch_top not in (None, entry)
    return members, True


def reviewable(entries: Sequence[Entry]) -> Iterator[Entry]:
    """Yield the entries whose review may start.

    A review costs money, so it waits for the entry's own checks and for those of all that the
    entry stands on.
    """
    for entry in entries:
        if entry.is_checked and entry.phase is Phase.CHECKED:
            yield entry
        elif entry.top and (not entry.is_checked or entry.phase is Phase.OBSERVING):
            return


def resized(window: int, most: int, *, landed: bool) -> int:
    """Return the next window: one more after a landing, and half after a failure."""
    if landed:
        return min(most, window + 1)
    return max(1, min(window, most) // 2)


def batch_size(most: int, refused: Sequence[bool]) -> int:
    """Return how many goals to check together: about as many as there were for each refusal.

    `refused` says for each recent goal whether a check or a review refused it. The count starts
    with one good batch to its credit, so that a single refusal changes nothing.
    """
    goals_for_each = (len(refused) + most) // max(1, sum(refused))
    return max(1, min(most, goals_for_each))
