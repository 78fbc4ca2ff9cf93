"""Commits that hold a secret: they have no ref, and are kept only until their goals end."""

import time
from contextlib import suppress

from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import Goal
from gatepost.git.kept import Kept, all_kept, keep
from gatepost.landing.goals import steps
from gatepost.ledger.clone.goals import Goals
from gatepost.project.clone import Clone

_HANDING_IN = 3600  # seconds for which a commit may be kept before its goal is in the ledger


def withhold(clone: Clone, goal: Goal, commit: str, tip: str) -> None:
    """Keep what the target's `tip` lacks of a commit.

    A goal that is being handed in has no number yet.
    """
    keep(clone.git, clone.common, commit, tip, note=goal.id if goal.number else "")


def release_withheld(clone: Clone, goals: Goals) -> None:
    """Leave to `git gc` the withheld commits whose goals have all ended."""
    for kept in all_kept(clone.common):
        # Another process may have released it, and a goal may be in a ledger that is not in use
        # just now.
        with suppress(FileNotFoundError, GatepostError):
            if not _is_needed(kept, goals):
                kept.release()


def release_when_ended(clone: Clone, goals: Goals, old: Goal | None, new: Goal) -> None:
    if old and old.step not in steps.FINAL and new.step in steps.FINAL:
        release_withheld(clone, goals)


def _is_needed(kept: Kept, goals: Goals) -> bool:
    owners = [*goals.submitted(kept.commit), *map(goals.named, kept.notes)]
    if not owners:
        return time.time() < kept.marker.stat().st_mtime + _HANDING_IN
    return any(goal.step not in steps.FINAL for goal in owners)
