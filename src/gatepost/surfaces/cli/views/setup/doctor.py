"""How the results of `gatepost doctor` read."""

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
    width = max(len(finding.subject) for finding in result.findings)
    for finding in result.findings:
        page.line(
            _STYLES[finding.health](f"{finding.health:7}"),
            f"  {finding.subject:{width}}  ",
            finding.message,
        )
        if finding.next:
            page.next(finding.next, indent=width + 11)
    if result.error:
        page.line()
        page.problem(result.error)
