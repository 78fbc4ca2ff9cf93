from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.goals import goals
from gatepost.core.goals.goal import GATES, Goal, Step
from gatepost.core.text import headline
from gatepost.ledger.clone.goals import GoalSummary
from gatepost.operations import Changes, Range, Who, operation
from gatepost.system import live_output


class Column(Struct, frozen=True):
    step: Step
    count: int
    goals: list[GoalSummary]  # the newest first


class TrainRow(Struct, frozen=True):
    id: str
    title: str
    step: Step
    base: str
    commit: str
    checks: list[str]  # running on this machine


class Board(Struct, frozen=True):
    target: str
    columns: list[Column]
    train: list[TrainRow]  # the next to land first


@operation("board", Who.ANYONE, Changes.NOTHING)
def board(
    app: App, *, limit: Annotated[int, "How many goals of each step.", Range(1, 500)] = 8
) -> Board:
    """Show the goals by step, and the train of candidates on their way to the target."""
    ledger = goals(app)
    counts = ledger.counts()
    newest = {step: ledger.summaries([step], limit)[::-1] for step in counts}
    columns = [Column(step, counts.get(step, 0), newest.get(step, [])) for step in Step]
    aboard = map(ledger.get, ledger.ready(GATES, app.clone.policy.land.window))
    return Board(app.clone.target, columns, _coupled([_car(app, it) for it in aboard]))


def _car(app: App, goal: Goal) -> TrainRow:
    base, commit = (goal.candidate.base, goal.candidate.commit) if goal.candidate else ("", "")
    checks = [it.check for it in live_output.running(app.clone.state, goal.id)]
    return TrainRow(goal.id, headline(goal.request), goal.step, base, commit, checks)


def _coupled(cars: list[TrainRow]) -> list[TrainRow]:
    """Each candidate is built on the one ahead of it."""
    bases = {it.commit: it.base for it in cars if it.commit != it.base}

    def ahead(commit: str) -> int:
        return 1 + ahead(bases[commit]) if commit in bases else 0

    return sorted(cars, key=lambda it: (not it.commit, ahead(it.base)))
