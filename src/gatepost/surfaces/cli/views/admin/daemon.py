"""How the results of `gatepost daemon` read."""

from gatepost.operations.admin.daemon import DaemonStatus, DaemonStopped
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_daemon_status(result: DaemonStatus, page: Page) -> None:
    if result.running:
        page.line(
            Style.GOOD("Running"),
            f" as process {result.pid} for {result.seconds:,} s, in {result.megabytes} MB",
        )
        page.line(Style.DIM(f"log: {result.log}"))
    else:
        page.line("Not running. The next tool call starts it.")


@show.register
def show_daemon_stopped(result: DaemonStopped, page: Page) -> None:
    page.line("Stopped." if result.stopped else "Not running.", " The next tool call starts it.")
