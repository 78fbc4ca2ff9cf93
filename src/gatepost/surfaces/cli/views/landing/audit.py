from gatepost.core.text import counted, headline, short
from gatepost.landing.attest.audit import AuditedCommit, AuditStatus
from gatepost.operations.landing.audit import Audit
from gatepost.surfaces.cli.page import Page, Part, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_audit(audit: Audit, page: Page) -> None:
    page.table(_row(mark, audit.allowed) for mark in audit.commits)
    tally = ", ".join(f"{audit.counts[it]:,} {it}" for it in AuditStatus if it in audit.counts)
    page.line(
        f"{counted(len(audit.commits), 'commit')} on {audit.target} in {audit.range}",
        f": {tally}" * bool(tally),
    )
    if audit.unreadable:
        page.line(Style.WAIT(f"Ignored {counted(audit.unreadable, 'unreadable statement')}."))
    if audit.error:
        page.problem(audit.error)


def _row(mark: AuditedCommit, allowed: tuple[str, ...]) -> list[Part]:
    style = (
        Style.GOOD
        if mark.status is AuditStatus.GOVERNED
        else Style.WAIT
        if mark.status in allowed
        else Style.BAD
    )
    detail = (
        mark.detail if mark.landing in ("", mark.commit) else f"landed with {short(mark.landing)}"
    )
    return [
        short(mark.commit),
        style(mark.status),
        headline(mark.title, 50),
        Style.DIM(headline(detail, 160)),
    ]
