"""Holding a candidate's patches within a bound on memory."""

import heapq

from gatepost.git import Git
from gatepost.git.patches import Omission, Patch, patches

_MOST_HELD = 16 * 1024 * 1024  # bytes


def patches_of(git: Git, base: str, commit: str) -> list[Patch]:
    """Return a patch for every changed file.

    Past the bound, the largest ones keep only their headers.
    """
    held: list[Patch] = []
    largest_first: list[tuple[int, int]] = []
    total = 0
    for patch in patches(git, base, commit):
        if not patch.omission:
            heapq.heappush(largest_first, (-len(patch.text), len(held)))
            total += len(patch.text)
        held.append(patch)
        while total > _MOST_HELD:
            _, index = heapq.heappop(largest_first)
            total -= len(held[index].text)
            held[index] = held[index].omitted(Omission.TOO_LARGE)
    return held
