"""Where a goal is, and what it waits for."""

from msgspec import Struct

from gatepost.core.error import Exit, Problem
from gatepost.core.goals.goal import Goal, LandingResult, Step
from gatepost.core.text import headline, listed
from gatepost.landing.goals import steps
from gatepost.ledger.clone.goals import Goals


class GoalStatus(Struct, frozen=True):
    """Where a goal is, in brief."""

    id: str
    step: Step
    occurrence: int
    title: str
    branch: str
    candidate: str
    result: LandingResult | None
    problem: Problem | None  # why it failed, or what it waits for
    output: str = ""
    notes: tuple[str, ...] = ()

    @property
    def exit(self) -> Exit:
        if self.step in (Step.FAILED, Step.CANCELLED):
            return Exit.FAILED
        return Exit.WAITING if self.problem and self.result is None else Exit.DONE


def status_of(goals: Goals, goal: Goal, notes: tuple[str, ...] = ()) -> GoalStatus:
    problem = goal.failure.problem if goal.failure else goal.waiting
    if earlier := unmet(goals, goal):
        message = (
            f"{goal.id} comes after {listed(f'{other.id} ({other.step})' for other in earlier)}."
        )
        problem = Problem("blocked", message, f"gatepost goal show {earlier[0].id}")
    commit = goal.candidate.commit if goal.candidate else ""
    output = goal.failure.output if goal.failure else ""
    title = headline(goal.request)
    return GoalStatus(
        goal.id,
        goal.step,
        goal.occurrence,
        title,
        goal.branch,
        commit,
        goal.result,
        problem,
        output,
        notes,
    )


def unmet(goals: Goals, goal: Goal) -> list[Goal]:
    """The goals that this one comes after, and that have not landed yet."""
    earlier = map(goals.get, goal.after if goal.step is Step.TODO else ())
    return [other for other in earlier if not steps.satisfies(other)]
