"""How goals read, for every command that shows some."""

from gatepost.app.run_queue import RunResult
from gatepost.core.goals.goal import Step
from gatepost.landing.goals.history_text import outcome
from gatepost.landing.goals.status import GoalStatus
from gatepost.surfaces.cli.page import Page, Style, Styled
from gatepost.surfaces.cli.terminal import state_style
from gatepost.surfaces.cli.views import show

_OUTPUT_LINES = 15


def step_label(step: str) -> Styled:
    return state_style(step)(step)


def show_standing(
    goal: GoalStatus, page: Page, *, output: bool = True, way_on: bool = True
) -> None:
    settled = goal.result is not None and goal.step in (Step.DONE, Step.REVIEW)
    state = Style.GOOD(outcome(goal.result)) if goal.result and settled else step_label(goal.step)
    if goal.problem and not settled:
        state = (
            Style.BAD(f"failed ({goal.problem.code})")
            if goal.step is Step.FAILED
            else Style.WAIT("waiting")
        )
    page.line(Style.BOLD(goal.id), " ", goal.branch or goal.title, "  ", state)
    for note in goal.notes:
        page.block(note, style=Style.WAIT)
    if goal.problem:
        page.block(goal.problem.message)
        if output and goal.output.strip():
            page.block(
                "\n".join(goal.output.rstrip().split("\n")[-_OUTPUT_LINES:]),
                indent=4,
                style=Style.DIM,
            )
        if way_on:
            page.next(goal.problem.next, indent=2)


@show.register
def show_run_result(driven: RunResult, page: Page) -> None:
    for goal in driven.goals:
        show_standing(goal, page)
    for note in driven.notes:
        page.line(note)
    if not driven.goals and not driven.notes:
        page.line(
            "The queue is empty. ",
            Style.COMMAND("gatepost status"),
            " says whether anything needs you.",
        )
