"""How the results of `gatepost ask` read."""

from gatepost.operations.actions.ask import AskResult
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def show_ask_result(result: AskResult, page: Page) -> None:
    page.line(result.answer)
