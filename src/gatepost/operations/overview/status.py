from msgspec import Struct

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.app.goals import goals, refresh_proposals
from gatepost.app.session import gate_status
from gatepost.app.staged import staged_facts
from gatepost.app.work import needing_attention
from gatepost.core.error import Problem
from gatepost.core.goals.goal import AUTHORING, GATES, Step
from gatepost.core.text import counted, headline
from gatepost.landing.goals.status import GoalStatus, status_of
from gatepost.operations import Changes, Who, operation

SHOWN = 20


class Status(Struct, frozen=True):
    target: str | None  # None where `gatepost init` has not run
    counts: dict[Step, int]
    goals: list[GoalStatus]  # those that need a person
    needs: list[Problem]  # whatever else does
    notes: tuple[str, ...]
    enforcement: str
    sessions: int  # live in this checkout
    staged_facts: int


@operation("status", Who.ANYONE, Changes.NOTHING)
def status(app: App) -> Status:
    """Say what needs you, and the command for it."""
    actions = gate_status(app)
    needs = [
        Problem("ask", f"An agent asks: {headline(ask.subject)}", "gatepost asks")
        for ask in actions.asks[:SHOWN]
    ]
    if (clone := app.initialised_clone) is None:
        return Status(
            None, {}, [], needs, (), actions.enforcement, len(actions.sessions), staged_facts(app)
        )
    ledger = goals(app)
    remote = clone.policy.land.remote
    refresh_proposals(app, ledger)
    counts = ledger.counts()
    moving = (*AUTHORING, *GATES)
    stopped = [
        *ledger.waiting([*moving, Step.REVIEW], SHOWN),
        *ledger.failing([Step.FAILED], SHOWN),
    ]
    queued = sum(counts.get(step, 0) for step in moving)
    fleet = dispatch(app)
    worked = any(node.online for node in fleet.ledger.nodes()) if fleet else clone.is_being_worked()
    if not worked and (ledger.ready(moving, 1) or ledger.failing(moving, 1) or ledger.deciding()):
        needs.append(
            Problem(
                "queued",
                f"Nothing is working on the queue of {counted(queued, 'goal')}.",
                "gatepost worker" if fleet else "gatepost run",
            )
        )
    needs += clone.stopped_workers()
    needs += (
        Problem("work", f"{it.work} ({it.title}) {it.why}", it.next)
        for it in needing_attention(app)
    )
    target = f"{remote}/{clone.target}" if remote else clone.target
    return Status(
        target,
        counts,
        [status_of(ledger, goal) for goal in stopped],
        needs,
        clone.policy_notes(),
        actions.enforcement,
        len(actions.sessions),
        staged_facts(app),
    )
