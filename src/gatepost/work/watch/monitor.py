from collections.abc import Iterable, Sequence
from typing import Protocol

from gatepost.work.snapshot.index import Index
from gatepost.work.snapshot.trees import parents

EVERYTHING = ""


class OutOfWatchesError(Exception):
    """The kernel cannot watch all of a checkout's directories."""


class Monitor(Protocol):
    """Says where a checkout may have changed. Saying too much only costs time."""

    def touched(self) -> set[str]:
        """The paths at or below which something may have changed since the last call."""

    def follow(self, paths: Sequence[str], index: Index) -> Sequence[str]:
        """These paths are about to be read, so notice their later changes. Returns what has to be read for that."""

    def close(self) -> None: ...


def outermost(paths: Iterable[str]) -> list[str]:
    every = set(paths)
    return (
        [EVERYTHING]
        if EVERYTHING in every
        else sorted(path for path in every if every.isdisjoint(parents(path)))
    )
