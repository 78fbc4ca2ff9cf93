from gatepost.core.finding import Health
from gatepost.operations.setup.doctor import Checkup
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.surfaces.cli.views.setup.install import show_changes

_STYLES = {Health.OK: Style.GOOD, Health.WARNING: Style.WAIT, Health.FAULT: Style.BAD}


@show.register
def show_checkup(result: Checkup, page: Page) -> None:
    if result.repaired:
        page.line(Style.BOLD("Repaired"))
        show_changes(result.repaired, page)
    width = max(len(it.subject) for it in result.findings)
    for it in result.findings:
        page.line(_STYLES[it.health](f"{it.health:7}"), f"  {it.subject:{width}}  ", it.message)
        if it.next:
            page.next(it.next, indent=width + 11)
    if result.error:
        page.line()
        page.problem(result.error)
