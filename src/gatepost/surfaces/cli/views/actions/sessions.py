from gatepost.core.text import headline, listed
from gatepost.operations.actions.sessions import Detail, SessionList
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_session_list(result: SessionList, page: Page) -> None:
    if not result.sessions:
        page.line("No session is live.")
    page.table(
        (
            Style.BOLD(it.id),
            it.host,
            it.mode if it.live else Style.DIM("ended"),
            it.directory,
            Style.DIM(it.role),
        )
        for it in result.sessions
    )


@show.register
def show_detail(detail: Detail, page: Page) -> None:
    show(SessionList([detail.session]), page)
    if work := detail.work:
        page.line(f"Work {work.id} ({work.depth}, {work.state}): {work.title}")
    if detail.changed:
        page.line(f"Changed: {listed(detail.changed)}")
    page.table(((it.id, it.role, it.state, it.task) for it in detail.helpers), 2)
    page.table(
        (
            (str(it.id), headline(it.call), Style.DIM(listed(it.paths, 3)))
            for it in detail.checkpoints
        ),
        2,
    )
