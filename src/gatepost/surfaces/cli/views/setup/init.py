"""How the results of `gatepost init` read."""

from gatepost.core.evidence import CheckResult, Ending
from gatepost.core.text import listed
from gatepost.operations.setup.init import Initialised
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_initialised(done: Initialised, page: Page) -> None:
    for path, content in done.written.items():
        page.line(Style.BOLD(f"Wrote {path}"))
        for line in filter(None, content.splitlines()):
            page.line("  ", Style.DIM(line) if line.startswith("#") else line)
        page.line()
    page.line(
        Style.GOOD(f"Gatepost guards {done.target}."), f" Checks: {listed(done.checks) or 'none'}."
    )
    for note in done.notes:
        page.line(note)
    for result in done.trial:
        _trial(result, page)
    if done.error:
        page.problem(done.error)
        return
    if done.checks and not done.trial:
        page.line(
            "To see that the checks pass in a clean checkout: ",
            Style.COMMAND("gatepost init --trial"),
        )
    page.next(done.next)


def _trial(result: CheckResult, page: Page) -> None:
    if result.passed:
        page.line(f"Trial: {result.name} ", Style.GOOD("passed"), f" in {result.seconds:.1f} s")
        return
    how = f"exited {result.exit_code}" if result.ending is Ending.EXITED else result.ending.value
    page.line(
        f"Trial: {result.name} ",
        Style.BAD(f"changed {listed(result.altered)}" if result.altered else how),
    )
    page.block("\n".join(result.output.splitlines()[-20:]), style=Style.DIM)
