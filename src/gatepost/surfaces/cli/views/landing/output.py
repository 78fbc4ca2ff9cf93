"""How the results of `gatepost output` read."""

from gatepost.landing.goals.history_text import how_it_failed
from gatepost.operations.landing.output import Output
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_output(output: Output, page: Page) -> None:
    if not (output.finished or output.running):
        page.line(f"No check has run on the candidate of {output.id}")
    for result in output.finished:
        page.line(
            Style.BOLD(result.name),
            " ",
            Style.GOOD("passed") if result.passed else Style.BAD(how_it_failed(result)),
        )
        page.block(result.output)
    for running in output.running:
        page.line(Style.BOLD(running.check), " ", Style.WAIT("is running"))
        page.block(running.output)
