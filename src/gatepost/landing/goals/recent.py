"""What the landing gate has done lately. Each question uses an index, however long the history."""

import time

from msgspec import Struct

from gatepost.core.goals.goal import goal_id
from gatepost.core.goals.history import Remedy
from gatepost.ledger.clone import overview
from gatepost.ledger.clone.goals import Goals

HOURS = 24
_NAMED = 20


class LandedGoal(Struct, frozen=True):
    """A goal that has landed."""

    id: str
    title: str


class Recent(Struct, frozen=True):
    """What has happened in the last `hours`. Each list has the latest few, the last one first."""

    hours: int
    landed: int
    landed_goals: list[LandedGoal]
    repaired: int  # goals that landed after a repair
    repaired_goals: list[str]
    remedies: dict[Remedy, int]  # how often each was used, whatever came of it
    tokens: int
    cost: float  # in US dollars, where the hosts report it


def remedy_subject(remedy: Remedy) -> str:
    """Return the key under which the ledger finds the uses of a remedy."""
    return f"remedy:{remedy}"


def recent(goals: Goals) -> Recent:
    store = goals.store
    start = time.time() - HOURS * 3600
    landed = overview.landed(store, start)
    uses = {remedy: overview.goals_under(store, remedy_subject(remedy), start) for remedy in Remedy}
    sent_back = set(uses[Remedy.REPAIR])
    repaired = [number for number in landed if number in sent_back]
    titles = overview.titles(store, landed[:_NAMED])
    tokens, cost = overview.spent(store, start, float("inf"))
    return Recent(
        hours=HOURS,
        landed=len(landed),
        landed_goals=[LandedGoal(goal_id(number), titles[number]) for number in landed[:_NAMED]],
        repaired=len(repaired),
        repaired_goals=[goal_id(number) for number in repaired[:_NAMED]],
        remedies={remedy: len(numbers) for remedy, numbers in uses.items() if numbers},
        tokens=tokens,
        cost=cost,
    )
