"""How the results of `gatepost tests` read."""

from gatepost.core.text import counted
from gatepost.operations.landing.tests import FlakyTest, SuiteHealth
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_suite_health(health: SuiteHealth, page: Page) -> None:
    if health.flaky:
        page.line(Style.BOLD("Flaky"))
        page.table(
            (flaky.check, flaky.test or "(the whole check)", Style.DIM(_how_often(flaky)))
            for flaky in health.flaky
        )
    else:
        page.line("No test has been flaky.")
    if health.slowest:
        page.line("\n", Style.BOLD("Slowest"))
        page.table((slow.check, slow.test, f"{slow.seconds:.2f} s") for slow in health.slowest)
    else:
        page.line("No check has reported how long its tests took.")


def _how_often(flaky: FlakyTest) -> str:
    text = f"on {counted(flaky.times, 'tree')}, last in {flaky.goal}"
    if flaky.only_alone:
        text += "; it passed only when run alone"
    return text
