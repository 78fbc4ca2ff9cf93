"""How the results of `gatepost demo` read."""

import shlex

from gatepost.core.goals.goal import Step
from gatepost.operations.setup.demo import Demonstrated
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.surfaces.cli.views.landing.land import show_goal_status


@show.register
def show_demonstrated(demo: Demonstrated, page: Page) -> None:
    page.line(
        "\nA scripted agent, not a model, wrote three changes side by side. The gates were "
        "the real ones.\n"
    )
    for goal in demo.goals:
        show_goal_status(goal, page, with_next=False)
    root = shlex.quote(demo.repository)
    for stopped in (goal for goal in demo.goals if goal.step is Step.FAILED):
        page.line(
            f"\n{stopped.id} passed its tests alone. Gatepost tested the commit that would "
            "have landed instead."
        )
        page.line("\nLook around:")
        for command in (
            f"gatepost -C {root} goal show {stopped.id}",
            f"gatepost -C {root} audit",
            f"git -C {root} log",
        ):
            page.line("  ", Style.COMMAND(command))
