"""`gatepost status`: the state of all three gates here, and what needs the person."""

import time
from contextlib import closing

from msgspec import Struct

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.app.goals import goals
from gatepost.core.error import Problem
from gatepost.core.goals.goal import AUTHORING, GATES, Step
from gatepost.core.goals.history import BindingPaused
from gatepost.core.text import counted, headline
from gatepost.landing.goals.recent import Recent, recent
from gatepost.landing.goals.status import GoalStatus, status_of
from gatepost.landing.pauses import paused_bindings
from gatepost.ledger import Database
from gatepost.ledger.clone import overview
from gatepost.ledger.user.database import user_ledger_file
from gatepost.ledger.user.memory import Staging
from gatepost.operations import Changes, Who, operation
from gatepost.operations.landing.proposals import refresh_proposals
from gatepost.session.lookup import gate_status
from gatepost.work.queries import needing_attention

SHOWN = 20
_APPROVALS_SHOWN = 50


class Status(Struct, frozen=True):
    """What `gatepost status` reports."""

    target: str | None  # None where `gatepost init` has not run
    counts: dict[Step, int]
    goals: list[GoalStatus]  # those that need a person
    needs: list[Problem]  # whatever else does
    notes: tuple[str, ...]
    enforcement: str
    sessions: int  # live in this checkout
    staged_facts: int
    decisions: int = 0  # the goals that need a person, with those that `goals` has no room for
    recent: Recent | None = None
    paused: list[BindingPaused] = []  # the bindings that have an outage


@operation("status", Who.ANYONE, Changes.NOTHING)
def status(app: App) -> Status:
    """Say what has landed, what needs you, and the command for it."""
    actions = gate_status(app.places, app.cwd)
    needs = [
        Problem("ask", f"An agent asks: {headline(ask.subject)}", "gatepost asks")
        for ask in actions.asks[:SHOWN]
    ]
    clone = app.initialised_clone
    if clone is None:
        return Status(
            None, {}, [], needs, (), actions.enforcement, len(actions.sessions), _staged_facts(app)
        )
    ledger = goals(app)
    remote = clone.policy.land.remote
    refresh_proposals(app, ledger)
    counts = ledger.counts()
    moving = (*AUTHORING, *GATES)
    stopped = [
        *ledger.waiting(moving, SHOWN),
        *ledger.failing([Step.FAILED], SHOWN),
        *ledger.waiting([Step.REVIEW], _APPROVALS_SHOWN),
    ]
    queued = sum(counts.get(step, 0) for step in moving)
    fleet = dispatch(app)
    worked = any(node.online for node in fleet.ledger.nodes()) if fleet else clone.is_being_worked()
    if not worked and (ledger.ready(moving, 1) or ledger.failing(moving, 1) or ledger.deciding()):
        message = f"Nothing is working on the queue of {counted(queued, 'goal')}."
        needs.append(Problem("queued", message, "gatepost worker" if fleet else "gatepost run"))
    needs += clone.stopped_workers()
    needs += (
        Problem("work", f"{need.work} ({need.title}) {need.why}", need.next)
        for need in needing_attention(app.clone)
    )
    target = f"{remote}/{clone.target}" if remote else clone.target
    return Status(
        target=target,
        counts=counts,
        goals=[status_of(ledger, goal) for goal in stopped],
        needs=needs,
        notes=clone.policy_notes(),
        enforcement=actions.enforcement,
        sessions=len(actions.sessions),
        staged_facts=_staged_facts(app),
        decisions=overview.waiting(ledger.store) + counts.get(Step.FAILED, 0),
        recent=recent(ledger),
        paused=paused_bindings(ledger, clone.policy),
    )


def _staged_facts(app: App) -> int:
    """Count the user's staged facts, and the project's once `gatepost init` has run."""
    file = user_ledger_file(app.places)
    if not file.exists():
        return 0
    owners = [""]  # the user
    if app.initialised_clone:
        owners.append(app.initialised_clone.key)
    since = time.time() - app.policy.context.staged_days * 24 * 3600
    with closing(Database(file, "memory")) as database:
        return Staging(database).waiting(owners, since)
