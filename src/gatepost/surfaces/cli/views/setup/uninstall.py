"""How the results of `gatepost uninstall` read."""

from gatepost.hosts.registry import HOSTS
from gatepost.operations.setup.uninstall import Uninstalled
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.surfaces.cli.views.setup.install import show_changes


@show.register
def show_uninstalled(result: Uninstalled, page: Page) -> None:
    for name, changes in result.hosts.items():
        page.line(Style.BOLD(HOSTS[name].title), ": removed")
        show_changes(changes, page)
    page.line(
        f"The log of decisions stays in {result.kept}"
        if result.hosts
        else "There was nothing to remove."
    )
