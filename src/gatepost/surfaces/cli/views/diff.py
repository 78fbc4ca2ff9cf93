from gatepost.core.text import counted
from gatepost.operations.diff import Diff
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show

_STYLES = {"+": Style.GOOD, "-": Style.BAD, "@": Style.COMMAND}


@show.register
def _(diff: Diff, page: Page) -> None:
    for line in diff.patch.removesuffix("\n").split("\n"):
        style = _STYLES.get(line[:1])
        page.line(style(line) if style else line)
    if diff.left_out:
        page.line(Style.WAIT(f"{counted(diff.left_out, 'byte')} left out"))
        page.next(f"git diff {diff.base} {diff.commit}")
