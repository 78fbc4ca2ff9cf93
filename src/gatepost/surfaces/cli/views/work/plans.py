"""How the results of `gatepost plans` read."""

from gatepost.operations.work.plans import Accepted, Plans
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.work.commands.plans import with_review


@show.register
def show_plans(result: Plans, page: Page) -> None:
    if not result.plans:
        page.line("No plan is waiting for you.")
    for plan in result.plans:
        page.line(Style.BOLD(plan.work), " ", plan.title)
        page.block(with_review(plan.text, plan.review))
        page.next(f"gatepost plans accept {plan.work} --digest {plan.digest}", indent=2)


@show.register
def show_accepted(result: Accepted, page: Page) -> None:
    page.line(f"The plan of {result.work} is accepted.")
