"""How the results of `gatepost remember` read."""

from gatepost.operations.context.remember import Remembered
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_remembered(result: Remembered, page: Page) -> None:
    memory = result.memory
    page.line(Style.BOLD(memory.id), f" is {memory.state} for the {memory.scope}. {result.note}")
    page.next(result.next)
