"""How the results of `gatepost install` read."""

from collections.abc import Iterable

from gatepost.hosts.install.installation import SettingsChange
from gatepost.hosts.registry import HOSTS
from gatepost.operations.setup.install import Installed
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


def show_changes(changes: Iterable[SettingsChange], page: Page) -> None:
    page.table(((change.what, Style.DIM(change.path)) for change in changes), indent=2)


@show.register
def show_installed(result: Installed, page: Page) -> None:
    for installation in result.hosts:
        page.line(
            Style.BOLD(HOSTS[installation.host].title),
            ": ",
            Style.GOOD("installed") if installation.changes else "up to date",
        )
        show_changes(installation.changes, page)
        for step in installation.left_to_do:
            page.line("  ", Style.WAIT("to do: "), step)
    page.line()
    if result.observing:
        page.line(
            "Observing: calls are logged in `gatepost verdicts` and none is stopped, until "
            "`gatepost install`."
        )
    else:
        page.line("In new sessions, routine calls run and dangerous ones ask.")
    page.line("To see what would have asked so far: gatepost verdicts --replay --transcripts")
    page.next("gatepost doctor")
