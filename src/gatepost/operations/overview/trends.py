"""`gatepost trends`: figures for each day."""

from datetime import date, datetime, time, timedelta
from statistics import median
from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.ledger.clone import overview
from gatepost.ledger.store import Store
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.decisions import Day
from gatepost.operations import Changes, Range, Who, operation


class Figures(Struct, frozen=True):
    """One day's figures."""

    day: date
    landings: int
    waiting: float  # the median of the seconds from adding a goal to its landing
    prompts_saved: int  # calls that the action gate allowed, in all of the user's sessions
    prompts: int
    tokens: int
    cost: float  # in US dollars, where goals' agents report it


class Trends(Struct, frozen=True):
    """The figures of the latest days."""

    days: list[Figures]  # the oldest first


@operation("trends", Who.ANYONE, Changes.NOTHING)
def trends(
    app: App, *, days: Annotated[int, "How many, up to today.", Range(1, 366)] = 30
) -> Trends:
    """Show each day's landings, waiting time, prompts saved and cost."""
    with UserLedger(app.places) as ledger:
        calls = {counts.day: counts for counts in ledger.decisions.days(days)}
    store = goals(app).store if app.initialised_clone else None
    span = (date.today() - timedelta(back) for back in reversed(range(days)))
    return Trends([_figures(day, calls.get(day.isoformat(), Day("")), store) for day in span])


def _figures(day: date, calls: Day, store: Store | None) -> Figures:
    start, end = (
        datetime.combine(bound, time()).timestamp() for bound in (day, day + timedelta(1))
    )
    waits = overview.waits(store, start, end) if store else []
    tokens, cost = overview.spent(store, start, end) if store else (0, 0)
    return Figures(
        day,
        len(waits),
        round(median(waits or [0]), 1),
        calls.allowed,
        calls.asked,
        tokens,
        round(cost, 4),
    )
