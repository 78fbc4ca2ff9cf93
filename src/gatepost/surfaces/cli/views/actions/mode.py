"""How the results of `gatepost mode` read."""

from gatepost.actions.switches import Enforcement
from gatepost.operations.actions.mode import Modes
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_modes(result: Modes, page: Page) -> None:
    page.line(Style.BOLD(result.mode), f": {result.mode.meaning}")
    if result.sessions:
        page.table(
            (
                [session.id, session.host, session.mode, Style.DIM(session.directory)]
                for session in result.sessions
            ),
            indent=2,
        )
    begin = f"Sessions that start here begin in {result.new_sessions} mode"
    if result.new_sessions is not result.configured:
        page.line(
            f"{begin}, until `gatepost mode {result.configured}` brings back the configured one."
        )
    elif not result.sessions or result.new_sessions is not result.mode:
        page.line(Style.DIM(f"{begin}."))
    if result.enforcement is not Enforcement.ENFORCING:
        page.line(Style.WAIT(f"Gatepost is {result.enforcement} for now, and stops nothing."))
        page.next("gatepost off 0" if result.enforcement is Enforcement.OFF else "gatepost install")
