"""How the results of `gatepost status` read."""

from gatepost.core.text import counted
from gatepost.operations.overview.status import Status
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.surfaces.cli.views.landing.land import show_goal_status


@show.register
def show_status(status: Status, page: Page) -> None:
    if status.target is None:
        page.line(
            "The work and landing gates are off here. To switch them on: ",
            Style.COMMAND("gatepost init"),
        )
    else:
        counts = ", ".join(f"{count:,} {step}" for step, count in status.counts.items())
        page.line("Landing on ", Style.BOLD(status.target), f": {counts or 'no goals yet'}")
    if status.enforcement != "enforcing":
        page.line("The action gate is ", Style.WAIT(status.enforcement), ", and stops nothing.")
    if status.sessions:
        page.line(f"{counted(status.sessions, 'live session')} here")
    for note in status.notes:
        page.line(Style.WAIT(note))
    page.line()
    for goal in status.goals:
        show_goal_status(goal, page, output=False)
    for problem in status.needs:
        page.line(problem.message)
        page.next(problem.next, indent=2)
    if status.staged_facts:
        page.line(
            f"Staged for your review: {counted(status.staged_facts, 'fact')}. ",
            Style.COMMAND("gatepost memory"),
        )
    elif not status.goals and not status.needs:
        page.line("Nothing needs you.")
