"""What the landing gate leaves behind, and no longer needs."""

import time
from collections.abc import Iterator

from gatepost.checkouts.checkout import Checkout
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import clearing, steps
from gatepost.landing.goals.pins import owners, pinned, unpin, unpin_secrets
from gatepost.landing.goals.withheld import release_withheld
from gatepost.system.locks import Lock

_POOLS = ("check", "tests", "review", "merge", "push", "trial")


def remove_checkouts(context: LandingContext, *, dry_run: bool) -> Iterator[str]:
    """Remove the unused checkouts of the pools, and those of ended goals. Yield their paths."""
    clone = context.clone
    for path in sorted((clone.places.checkouts / clone.key).glob("*")):
        owner = path.name.partition("-")[0]
        if owner in _POOLS:
            lock = Lock(clone.lock_file(path.name))
        elif _has_ended(context, owner, holds_submodules=(path / ".gitmodules").exists()):
            lock = Lock(clone.lock_file(owner))
        else:
            continue
        if lock.acquire(wait=False):
            try:
                gone = dry_run or _remove(context, owner, context.checkouts.named(path.name))
            finally:
                lock.release()
            if gone:
                yield str(path)


def _remove(context: LandingContext, owner: str, checkout: Checkout) -> bool:
    if owner not in _POOLS:
        return clearing.remove(context, context.goals.named(owner), checkout)
    checkout.remove()
    return True


def _has_ended(context: LandingContext, name: str, *, holds_submodules: bool) -> bool:
    if not (name.startswith("g") and name[1:].isdigit()):
        return False
    goal = context.goals.named(name)
    # A commit that an agent made inside a submodule may exist nowhere else.
    return goal.step in steps.FINAL and (steps.has_landed(goal) or not holds_submodules)


def release_pins(context: LandingContext, days: float, *, dry_run: bool) -> int:
    """Unpin the candidates of goals that landed long enough ago, and any that hold a secret."""
    goals, rows = context.goals.everything()
    last = {row.entry.goal: row.entry.at for row in rows}
    settled = {
        goal.number
        for goal in goals
        if goal.step in steps.FINAL
        and steps.has_landed(goal)
        and last[goal.number] < time.time() - days * 86400
    }
    named_by = owners(goals, (row.entry for row in rows))
    spent = {
        commit
        for commit, named in named_by.items()
        if all(goal.number in settled for goal in named)
    }
    spent &= pinned(context)
    if not dry_run:
        unpin(context, spent)
        unpin_secrets(context)
        release_withheld(context.clone, context.goals)
    return len(spent)
