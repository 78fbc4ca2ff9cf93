from collections.abc import Iterable

from gatepost.hosts.install.installation import SettingsChange
from gatepost.hosts.registry import HOSTS
from gatepost.operations.setup.install import Installed
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


def show_changes(changes: Iterable[SettingsChange], page: Page) -> None:
    page.table(((it.what, Style.DIM(it.path)) for it in changes), indent=2)


@show.register
def show_installed(result: Installed, page: Page) -> None:
    for it in result.hosts:
        page.line(
            Style.BOLD(HOSTS[it.host].title),
            ": ",
            Style.GOOD("installed") if it.changes else "up to date",
        )
        show_changes(it.changes, page)
        for step in it.left_to_do:
            page.line("  ", Style.WAIT("to do: "), step)
    page.line()
    if result.observing:
        page.line(
            "Observing: calls are logged in `gatepost verdicts` and none is stopped, until "
            "`gatepost install`."
        )
    else:
        page.line("In new sessions, routine calls run and dangerous ones ask.")
    page.next("gatepost doctor")
