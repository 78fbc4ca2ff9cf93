"""How the results of `gatepost ledger` read."""

from gatepost.core.text import counted
from gatepost.operations.fleet.ledger import Moved
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def show_moved(moved: Moved, page: Page) -> None:
    page.line(
        f"{counted(moved.goals, 'goal')} and {counted(moved.entries, 'line')} of history: "
        f"{moved.file}"
    )
