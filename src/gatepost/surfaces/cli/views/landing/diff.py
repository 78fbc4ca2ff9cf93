"""How the results of `gatepost diff` read."""

from gatepost.core.text import counted
from gatepost.operations.landing.diff import Diff
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_diff(diff: Diff, page: Page) -> None:
    page.patch(diff.patch)
    if diff.left_out:
        page.line(Style.WAIT(f"{counted(diff.left_out, 'byte')} left out"))
        page.next(f"git diff {diff.base} {diff.commit}")
