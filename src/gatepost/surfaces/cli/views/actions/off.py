"""How the results of `gatepost off` read."""

import time

from gatepost.operations.actions.off import Suspension
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_suspension(result: Suspension, page: Page) -> None:
    if result.until is None:
        page.line(f"Gatepost is {result.enforcement} again.")
        return
    until = time.strftime("%a %H:%M", time.localtime(result.until))
    page.line(
        Style.WAIT(f"The action and work gates are off until {until}."), " Calls are still logged."
    )
    page.next("gatepost off 0")
