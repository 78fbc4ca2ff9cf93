"""How the results of `gatepost sessions` read."""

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
            Style.BOLD(session.id),
            session.host,
            session.mode if session.live else Style.DIM("ended"),
            session.directory,
            Style.DIM(session.role),
        )
        for session in result.sessions
    )


@show.register
def show_detail(detail: Detail, page: Page) -> None:
    show(SessionList([detail.session]), page)
    if work := detail.work:
        page.line(f"Work {work.id} ({work.depth}, {work.state}): {work.title}")
    if detail.changed:
        page.line(f"Changed: {listed(detail.changed)}")
    page.table(
        ((helper.id, helper.role, helper.state, helper.task) for helper in detail.helpers), 2
    )
    page.table(
        (
            (str(checkpoint.id), headline(checkpoint.call), Style.DIM(listed(checkpoint.paths, 3)))
            for checkpoint in detail.checkpoints
        ),
        2,
    )
