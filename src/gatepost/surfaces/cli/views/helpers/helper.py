"""How the results of `gatepost helper` read."""

from gatepost.helpers.conversation import ParentReply
from gatepost.helpers.records import HelperState
from gatepost.helpers.reports import HelperReport, Reports
from gatepost.surfaces.cli.page import Page, Style, Styled
from gatepost.surfaces.cli.views import show

_STYLES = {
    HelperState.LAUNCHING: Style.WAIT,
    HelperState.RUNNING: Style.WAIT,
    HelperState.DONE: Style.GOOD,
    HelperState.FAILED: Style.BAD,
}


@show.register
def show_helper_report(result: HelperReport, page: Page) -> None:
    page.line(Style.BOLD(result.id), f"  {result.role}  ", _state(result), f"  {result.task}")
    fields = dict(result.result or {})
    summary = fields.pop("summary", "")
    if summary:
        page.block(str(summary))
    # What Gatepost saw for itself takes the place of what the helper said.
    labelled = fields | {
        "progress": result.progress,
        "question": result.question,
        "changed": result.changed or fields.get("changed"),
        "saved": result.saved,
        "files": result.files,
        "by": result.by,
    }
    for label, value in labelled.items():
        if value and isinstance(value, str):
            page.line("  ", Style.DIM(f"{label}: "), value)
        elif value:
            page.line("  ", Style.DIM(f"{label}:"))
            page.block("\n".join(value), 4)
    if result.accepted:
        page.line("  Its changes were brought into the checkout, uncommitted.")
    if result.error:
        page.problem(result.error)
    if result.next:
        page.next(result.next)


@show.register
def show_reports(result: Reports, page: Page) -> None:
    page.table((helper.id, helper.role, _state(helper), helper.task) for helper in result.helpers)
    if not result.helpers:
        page.line("No helper has worked here.")
        page.next("gatepost delegate --help")


@show.register
def show_parent_reply(result: ParentReply, page: Page) -> None:
    page.line(result.said)
    if result.answer:
        page.block(result.answer)


def _state(report: HelperReport) -> Styled:
    return Style.WAIT("stopped") if report.stopped else _STYLES[report.state](report.state)
