"""Add goals, read their stories, and decide about them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from msgspec import Struct
from msgspec.structs import replace

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.core.agent import Usage, Verdict
from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.goal import Delivery, Goal, Step, Strategy
from gatepost.core.goals.history import HistoryEntry
from gatepost.landing.goals import controls, holds, intake
from gatepost.landing.goals.status import GoalStatus, status_of
from gatepost.ledger.clone.goals import Goals, GoalSummary, Superseded
from gatepost.operations import Changes, Range, Who, operation
from gatepost.operations.fleet.nodes import known_node
from gatepost.operations.landing.proposals import refresh_proposals
from gatepost.operations.landing.run_result import RunResult

Id = Annotated[str, "The goal, such as g12."]
Notes = Annotated[str, "Words for the next agent."]
Priority = Annotated[int, "A higher one goes first."]
Reason = Annotated[str, "Why, for the record."]
Expected = Annotated[int | None, "Refuse unless the goal is still in this occurrence."]


class GoalChanged(Struct, frozen=True):
    """Where a goal stands after a change, and the command that takes it further."""

    id: str
    step: Step
    occurrence: int
    next: str


class GoalList(Struct, frozen=True):
    """One page of goals."""

    goals: list[GoalSummary]
    total: int


class Story(Struct, frozen=True):
    """A goal with its whole history."""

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
    goal = Goal(
        step=step, request=request, target=app.clone.target, priority=priority, after=earlier
    )
    return _changed(intake.add(ledger, goal))


@operation("goal submit", Who.ANYONE, Changes.MORE, tool="land")
def submit(
    app: App,
    branches: Annotated[tuple[str, ...], "The branches to land; by default the current one."] = (),
    *,
    strategy: Annotated[Strategy | None, "The history to build, instead of the policy's."] = None,
    priority: Priority = 0,
) -> RunResult:
    """Ask for branches to be landed, and return at once. `gatepost run` or `serve` takes them through the gates."""
    from gatepost.operations.landing import queue  # loads tree-sitter

    return queue.hand_in(app, branches, strategy, priority)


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
    if before:
        page = ledger.summaries(steps, limit, ledger.named(before).number)
    else:
        page = ledger.summaries(steps, limit)
    return GoalList(
        page, sum(count for counted, count in ledger.counts().items() if counted in steps)
    )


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
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.redirect(ledger, goal, step, notes, "an operator")
    return _changed(decided)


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
    with _deciding(app, id, occurrence) as (ledger, goal):
        holds.insist(ledger, goal)
        decided = controls.redirect(ledger, goal, None, notes, "an operator", delivery)
    return _changed(decided)


@operation("goal round", Who.OPERATOR, Changes.MORE)
def round_(
    app: App,
    id: Id,
    text: Annotated[str, "What should change now."],
    *,
    occurrence: Expected = None,
) -> GoalChanged:
    """Start a new round, with a new request and fresh context."""
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.start_round(ledger, goal, intake.valid_request(app.clone, text))
    return _changed(decided)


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
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.give_verdict(ledger, goal, given, candidate)
    result = _carry_on(app, decided)
    return result if verdict == "pass" else replace(result, error=None)


@operation("goal approve", Who.OPERATOR, Changes.MORE)
def approve(app: App, id: Id, *, occurrence: Expected = None) -> GoalChanged:
    """Accept what an agent has landed. It merges nothing."""
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.approve(ledger, goal)
    return _changed(decided)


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
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.waive(ledger, goal, check, _given(reason))
    return _changed(decided)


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
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.force_integration(ledger, goal, candidate, _given(reason))
    return _carry_on(app, decided)


@operation("goal force-done", Who.OPERATOR, Changes.MORE)
def force_done(app: App, id: Id, *, reason: Reason, occurrence: Expected = None) -> GoalChanged:
    """Mark a goal as done. Only its status changes."""
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.force_done(ledger, goal, _given(reason))
    return _changed(decided)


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
    with _deciding(app, id, occurrence) as (ledger, goal):
        decided = controls.transfer(ledger, goal, node)
    return _changed(decided)


@contextmanager
def _deciding(app: App, id: str, occurrence: int | None) -> Iterator[tuple[Goals, Goal]]:
    """Yield the ledger and a goal in one transaction. Refuse if the goal has left `occurrence`."""
    ledger = goals(app)
    try:
        with ledger.transaction():
            seen = ledger.named(id)
            if occurrence is not None:
                seen = replace(seen, occurrence=occurrence)
            yield ledger, ledger.current(seen)
    except Superseded:
        message = f"{id} has moved on since you saw it."
        raise GatepostError("stale", message, f"gatepost goal show {id}") from None


def _given(reason: str) -> str:
    if not reason.strip():
        raise GatepostError("usage", "The reason is empty.", "gatepost goal --help", Exit.USAGE)
    return reason


def _carry_on(app: App, goal: Goal) -> RunResult:
    from gatepost.operations.landing import queue  # loads tree-sitter

    return queue.carry_on(app, goal)


def _changed(goal: Goal) -> GoalChanged:
    ways = {Step.BACKLOG: f"gatepost goal move {goal.id} todo", Step.DONE: "", Step.CANCELLED: ""}
    return GoalChanged(goal.id, goal.step, goal.occurrence, ways.get(goal.step, "gatepost run"))
