"""How the results of `gatepost web` read."""

from gatepost.operations.context.web import Found
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def show_found(result: Found, page: Page) -> None:
    page.line(result.text.rstrip("\n"))
