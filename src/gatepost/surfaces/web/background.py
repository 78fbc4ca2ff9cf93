"""What `serve` does besides answering requests."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from typing import NoReturn

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.app.goals import goals
from gatepost.app.landing import landing_gate
from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import AUTHORING, GATES
from gatepost.core.terminal import Progress
from gatepost.landing.goals.holds import is_awaited
from gatepost.landing.goals.status import unmet
from gatepost.ledger.clone.goals import Goals
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.search import DecisionSearch
from gatepost.operations.landing.queue import run_queue

_ACTIVE = (*AUTHORING, *GATES)
_LOOK = 0.1
_AFRESH = 5  # seconds after which the policy is read again, and a fault is tried again
_INDEX_EVERY = 2


def keep_working(fresh: Callable[[], App]) -> NoReturn:
    """Work the queue whenever it holds something, until interrupted."""
    said = ""
    while True:
        app = fresh()
        try:
            if _comes_to_have_work(app):
                app = fresh()
                run_queue(app, landing_gate(app), None, wake=False)
            said = ""
        except (GatepostError, OSError) as error:
            if said != (said := str(error)):
                app.progress(Progress("queue", "failed", said))
            time.sleep(_AFRESH)


def _comes_to_have_work(app: App) -> bool:
    # A fleet's queue is its workers'.
    ledger = goals(app) if app.initialised_clone and not dispatch(app) else None
    for _ in range(int(_AFRESH / _LOOK)):
        time.sleep(_LOOK)
        if ledger and _has_work(ledger):
            return True
    return False


def _has_work(ledger: Goals) -> bool:
    workable = any(not unmet(ledger, ledger.get(number)) for number in ledger.ready(_ACTIVE))
    awaited = any(is_awaited(ledger, goal) for goal in ledger.failing(_ACTIVE))
    return workable or awaited or bool(ledger.deciding())


def keep_indexing(app: App, over: threading.Event) -> None:
    """Index new decisions until `over` is set, so that a search finds little left to do.

    A fault here is met again by the search, which reports it.
    """
    while not over.is_set():
        with (
            suppress(GatepostError),
            UserLedger(app.places) as ledger,
            closing(DecisionSearch(app.places, ledger)) as search,
        ):
            while search.catch_up() and not over.is_set():
                pass
        over.wait(_INDEX_EVERY)
