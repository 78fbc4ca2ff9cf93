"""How the results of `gatepost peer` read."""

from gatepost.operations.helpers.peer import Links, Sent
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def show_links(result: Links, page: Page) -> None:
    page.table((link.sender, "may write to", link.target) for link in result.links)
    if not result.enabled:
        page.line("Messages between sessions are off: `[staffing] peers` is false.")
    elif not result.links:
        page.line("No session may write to another.")
        page.next("gatepost peer link SENDER TARGET")


@show.register
def show_sent(result: Sent, page: Page) -> None:
    page.line(f"It waits for the next step of session {result.target}")
