"""How the results of `gatepost notify` read."""

from gatepost.operations.admin.notify import Notified
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def show_notified(result: Notified, page: Page) -> None:
    page.line(f"A test notice went through the {' and the '.join(result.through)}.")
