"""What a watch needs from the system: word of where a checkout may have changed."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from gatepost.git.move.disk import parents
from gatepost.work.snapshot.index import Index

EVERYTHING = ""


class OutOfWatchesError(Exception):
    """The kernel cannot watch all of a checkout's directories."""


class Monitor(Protocol):
    """Says where a checkout may have changed. Saying too much only costs time."""

    def touched(self) -> set[str]:
        """Return the paths at or below which something may have changed since the last call."""

    def follow(self, paths: Sequence[str], index: Index) -> Sequence[str]:
        """Notice later changes to paths that are about to be read.

        Returns what has to be read for that, which may be more than was asked for.
        """

    def close(self) -> None: ...


def outermost(paths: Iterable[str]) -> list[str]:
    """Return the paths that lie below none of the others, in order."""
    every = set(paths)
    if EVERYTHING in every:
        return [EVERYTHING]
    return sorted(path for path in every if every.isdisjoint(parents(path)))
