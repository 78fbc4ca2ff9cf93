"""How the results of `gatepost worker` read."""

from gatepost.core.text import counted
from gatepost.operations.fleet.worker import WorkerRun
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import show


@show.register
def show_worker_run(worked: WorkerRun, page: Page) -> None:
    page.line(f"{worked.node} is drained, after {counted(worked.steps, 'step')}.")
