from gatepost.core.text import counted
from gatepost.operations.worker import Worked
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def _(worked: Worked, page: Page) -> None:
    page.line(f"{worked.node} is drained, after {counted(worked.steps, 'step')}.")
