"""How the results of `gatepost diff` read."""

from gatepost.core.text import counted, short
from gatepost.operations.landing.diff import Diff
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_diff(diff: Diff, page: Page) -> None:
    if diff.in_progress:
        page.line(Style.WAIT(f"This is work in progress on {diff.id}"))
    if diff.since:
        page.line(
            Style.WAIT(f"Only what differs from {short(diff.since)}, which a person passed. "),
            "For all of it: ",
            Style.COMMAND(f"gatepost diff {diff.id} --whole"),
        )
    page.patch(diff.patch)
    if diff.left_out:
        page.line(Style.WAIT(f"{counted(diff.left_out, 'byte')} left out"))
        page.next(f"git diff {diff.base} {diff.commit}")
