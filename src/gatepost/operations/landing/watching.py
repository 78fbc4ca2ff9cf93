"""Working the queue and watching the forge for good, as `serve` and `run --follow` do."""

import time
from collections.abc import Callable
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
from gatepost.operations.landing.following import Polling
from gatepost.operations.landing.queue import run_queue

_ACTIVE = (*AUTHORING, *GATES)
_LOOK = 0.1
_AFRESH = 5  # seconds after which the policy is read again, and a fault is tried again


def keep_working(fresh: Callable[[], App], first_look_in: float = 0) -> NoReturn:
    """Work the queue whenever it holds something, until interrupted."""
    polling = Polling(first_look_in)
    said = ""
    while True:
        app = fresh()
        try:
            if app.initialised_clone:
                polling.look_if_due(app)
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
