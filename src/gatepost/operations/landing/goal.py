"""Add goals, read their stories, and decide about them."""

from collections.abc import Callable
from typing import Annotated, Literal

from msgspec import Struct
from msgspec.structs import replace

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.app.landing import landing_gate
from gatepost.core.agent import Usage, Verdict
from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.goal import GATES, Delivery, Goal, Step, Strategy
from gatepost.core.goals.history import HistoryEntry
from gatepost.landing.goals import controls, intake
from gatepost.landing.goals.status import GoalStatus, status_of
from gatepost.landing.goals.submission import submit_branches
from gatepost.ledger.clone.goals import Goals, GoalSummary, Superseded
from gatepost.operations import Changes, Range, Who, operation
from gatepost.operations.fleet.nodes import known_node
from gatepost.operations.landing.proposals import refresh_proposals
from gatepost.operations.landing.queue import RunResult, run_queue

Id = Annotated[str, "The goal, such as g12."]
Notes = Annotated[str, "Words for the next agent."]
Priority = Annotated[int, "A higher one goes first."]
Reason = Annotated[str, "Why, for the record."]
Expected = Annotated[int | None, "Refuse unless the goal is still in this occurrence."]


class GoalChanged(Struct, frozen=True):
    id: str
    step: Step
    occurrence: int
    next: str


class GoalList(Struct, frozen=True):
    goals: list[GoalSummary]
    total: int


class Story(Struct, frozen=True):
    id: str
    step: Step
    standing: GoalStatus
    goal: Goal
    spent: Usage
    history: list[HistoryEntry]


@operation("goal add", Who.ANYONE, Changes.MORE, tool="goal_add")
def add(
    app: App,
    text: Annotated[str, "What should change."],
    *,
    priority: Priority = 0,
    after: Annotated[tuple[str, ...], "A goal that must land before this one starts."] = (),
    backlog: Annotated[bool, "Keep it out of the queue until it is moved to todo."] = False,
) -> GoalChanged:
    """Ask for a change. `gatepost run` has an agent plan it, write it and take it through the gates."""
    ledger = goals(app)
    earlier = tuple(ledger.named(name).number for name in after)
    step = Step.BACKLOG if backlog else Step.TODO
    request = intake.valid_request(app.clone, text)
    return _changed(
        intake.add(
            ledger,
            Goal(
                step=step,
                request=request,
                target=app.clone.target,
                priority=priority,
                after=earlier,
            ),
        )
    )


@operation("goal submit", Who.ANYONE, Changes.MORE, tool="land")
def submit(
    app: App,
    branches: Annotated[tuple[str, ...], "The branches to land; by default the current one."] = (),
    *,
    strategy: Annotated[Strategy | None, "The history to build, instead of the policy's."] = None,
    priority: Priority = 0,
) -> RunResult:
    """Ask for branches to be landed, and return at once. `gatepost run` or `serve` takes them through the gates."""

    gate = landing_gate(app)
    handed_in = submit_branches(gate, branches, strategy, priority)
    queued = any(it.step in GATES and not it.waiting for it in handed_in.goals)
    notes = (
        ("Queued, and not yet checked. `gatepost run` or `serve` works the queue.",)
        if queued
        else ()
    )
    return RunResult(
        gate.target.label,
        [status_of(gate.goals, it) for it in handed_in.goals],
        handed_in.notes + notes,
    )


@operation("goal list", Who.ANYONE, Changes.NOTHING, tool="goal_list")
def list_(
    app: App,
    *,
    step: Annotated[tuple[Step, ...], "Only goals in this step."] = (),
    limit: Annotated[int, "How many of the newest.", Range(0)] = 500,
    before: Annotated[str, "Only goals older than this one, for the next page."] = "",
) -> GoalList:
    """List goals, the newest last."""
    ledger = goals(app)
    steps = step or tuple(Step)
    refresh_proposals(app, ledger)
    page = (
        ledger.summaries(steps, limit, ledger.named(before).number)
        if before
        else ledger.summaries(steps, limit)
    )
    return GoalList(page, sum(count for it, count in ledger.counts().items() if it in steps))


@operation("goal show", Who.ANYONE, Changes.NOTHING, tool="goal_show")
def show(app: App, id: Id) -> Story:
    """Tell a goal's whole story."""
    ledger = goals(app)
    refresh_proposals(app, ledger)
    goal = ledger.named(id)
    return Story(
        goal.id,
        goal.step,
        status_of(ledger, goal),
        goal,
        ledger.spent(goal.number),
        ledger.history(goal.number),
    )


@operation("goal move", Who.OPERATOR, Changes.MORE)
def move(
    app: App,
    id: Id,
    step: Annotated[Step, "Where it goes."],
    *,
    notes: Notes = "",
    occurrence: Expected = None,
) -> GoalChanged:
    """Send a goal to a step. What that step needs is made first, and both gates still run."""
    return _changed(
        _decide(
            app,
            id,
            occurrence,
            lambda ledger, it: controls.redirect(ledger, it, step, notes, "an operator"),
        )
    )


@operation("goal retry", Who.OPERATOR, Changes.MORE)
def retry(
    app: App,
    id: Id,
    *,
    notes: Notes = "",
    via: Annotated[
        Literal["push", "branch"] | None, "Publish this way, whatever the policy says."
    ] = None,
    occurrence: Expected = None,
) -> GoalChanged:
    """Queue a failed goal again, from the step that failed. A reviewer that said no is asked afresh."""
    delivery = Delivery(via) if via else None
    return _changed(
        _decide(
            app,
            id,
            occurrence,
            lambda ledger, it: controls.redirect(ledger, it, None, notes, "an operator", delivery),
        )
    )


@operation("goal round", Who.OPERATOR, Changes.MORE)
def round_(
    app: App,
    id: Id,
    text: Annotated[str, "What should change now."],
    *,
    occurrence: Expected = None,
) -> GoalChanged:
    """Start a new round, with a new request and fresh context."""
    return _changed(
        _decide(
            app,
            id,
            occurrence,
            lambda ledger, it: controls.start_round(
                ledger, it, intake.valid_request(app.clone, text)
            ),
        )
    )


@operation("goal verdict", Who.OPERATOR, Changes.MORE)
def verdict(
    app: App,
    id: Id,
    verdict: Literal["pass", "fail"],
    *,
    notes: Notes = "",
    candidate: Annotated[str | None, "Refuse unless this is still the commit that waits."] = None,
    occurrence: Expected = None,
) -> RunResult:
    """Give your verdict on the candidate that waits for one. With a pass, it lands."""
    given = Verdict(verdict, notes)
    driven = _carry_on(
        app,
        _decide(
            app,
            id,
            occurrence,
            lambda ledger, it: controls.give_verdict(ledger, it, given, candidate),
        ),
    )
    return driven if verdict == "pass" else replace(driven, error=None)


@operation("goal approve", Who.OPERATOR, Changes.MORE)
def approve(app: App, id: Id, *, occurrence: Expected = None) -> GoalChanged:
    """Accept what an agent has landed. It merges nothing."""
    return _changed(_decide(app, id, occurrence, controls.approve))


@operation("goal cancel", Who.OPERATOR, Changes.MORE)
def cancel(app: App, id: Id, *, notes: Reason = "", occurrence: Expected = None) -> GoalChanged:
    """Give a goal up, and stop whatever runs for it. Its candidates stay pinned."""
    return move(app, id, Step.CANCELLED, notes=notes, occurrence=occurrence)


@operation("goal waive", Who.OPERATOR, Changes.MORE)
def waive(
    app: App,
    id: Id,
    check: Annotated[str, "The check that failed."],
    *,
    reason: Reason,
    occurrence: Expected = None,
) -> GoalChanged:
    """Excuse one check for one candidate, on the record, and queue the goal again."""
    return _changed(
        _decide(
            app,
            id,
            occurrence,
            lambda ledger, it: controls.waive(ledger, it, check, _given(reason)),
        )
    )


@operation("goal force-integrate", Who.OPERATOR, Changes.MORE)
def force_integrate(
    app: App,
    id: Id,
    *,
    candidate: Annotated[str, "A pinned candidate of the goal."],
    reason: Reason,
    occurrence: Expected = None,
) -> RunResult:
    """Land a candidate whatever the gates said, and record what was bypassed.

    The target must still be at the candidate's base, and a secret is never pushed.
    """
    forced = _decide(
        app,
        id,
        occurrence,
        lambda ledger, it: controls.force_integration(ledger, it, candidate, _given(reason)),
    )
    return _carry_on(app, forced)


@operation("goal force-done", Who.OPERATOR, Changes.MORE)
def force_done(app: App, id: Id, *, reason: Reason, occurrence: Expected = None) -> GoalChanged:
    """Mark a goal as done. Only its status changes."""
    return _changed(
        _decide(
            app, id, occurrence, lambda ledger, it: controls.force_done(ledger, it, _given(reason))
        )
    )


@operation("goal transfer", Who.OPERATOR, Changes.MORE)
def transfer(
    app: App,
    id: Id,
    node: Annotated[str, "The node that takes it."],
    *,
    occurrence: Expected = None,
) -> GoalChanged:
    """In a fleet, start a goal's present step afresh on another node."""

    found = known_node(app, node)
    if found.draining or not found.online:
        raise GatepostError(
            "node-unavailable",
            f"{node} takes no work: it is offline or draining.",
            "gatepost nodes",
        )
    return _changed(
        _decide(app, id, occurrence, lambda ledger, it: controls.transfer(ledger, it, node))
    )


def _decide(
    app: App, id: str, occurrence: int | None, control: Callable[[Goals, Goal], Goal]
) -> Goal:
    ledger = goals(app)
    try:
        with ledger.transaction():
            goal = ledger.named(id)
            seen = goal if occurrence is None else replace(goal, occurrence=occurrence)
            return control(ledger, ledger.current(seen))
    except Superseded:
        raise GatepostError(
            "stale", f"{id} has moved on since you saw it.", f"gatepost goal show {id}"
        ) from None


def _given(reason: str) -> str:
    if not reason.strip():
        raise GatepostError("usage", "The reason is empty.", "gatepost goal --help", Exit.USAGE)
    return reason


def _carry_on(app: App, goal: Goal) -> RunResult:

    return run_queue(app, landing_gate(app), [goal.number])


def _changed(goal: Goal) -> GoalChanged:
    ways = {Step.BACKLOG: f"gatepost goal move {goal.id} todo", Step.DONE: "", Step.CANCELLED: ""}
    return GoalChanged(goal.id, goal.step, goal.occurrence, ways.get(goal.step, "gatepost run"))
