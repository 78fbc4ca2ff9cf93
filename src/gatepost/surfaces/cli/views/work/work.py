"""How the results of `gatepost work` read."""

import time

from gatepost.core.text import listed, short
from gatepost.surfaces.cli.page import Page, Part, Style
from gatepost.surfaces.cli.views import show
from gatepost.work.commands.results import (
    CheckSummary,
    Details,
    Presented,
    Verified,
    WorkStatus,
    WorkSummary,
)
from gatepost.work.refusals import OPEN
from gatepost.work.state.depth import Depth
from gatepost.work.state.records import CommitBasis


def _heading(work: WorkSummary, page: Page) -> None:
    page.line(Style.BOLD(work.id), "  ", work.title, Style.DIM(f"  {work.depth}, {work.state}"))


@show.register
def show_work_summary(work: WorkSummary, page: Page) -> None:
    _heading(work, page)
    if work.note:
        page.line(work.note)
    if work.next:
        page.next(work.next)


def _check_row(check: CheckSummary) -> list[Part]:
    style = Style.GOOD if check.passed else Style.BAD
    note = "on this tree before" if check.reused else f"{check.seconds:.1f} s"
    if check.fails_on_baseline:
        note += ", as on the baseline"
    return [check.name, style(check.outcome), Style.DIM(note)]


@show.register
def show_verified(result: Verified, page: Page) -> None:
    page.table(map(_check_row, result.checks))
    for check in result.checks:
        if check.output.strip():
            page.line(Style.BOLD(f"{check.name}:"))
            page.block(check.output)
    if result.error and result.running:
        page.line(Style.WAIT(result.error.message))
        page.next(result.error.next)
    elif result.error:
        page.problem(result.error)
    else:
        vacuous = "" if result.checks else ", with no check due"
        page.line(
            Style.GOOD("Verified"),
            f" tree {short(result.tree)}{vacuous}: {listed(result.paths) or 'as committed'}",
        )
        if result.left_out:
            page.line(f"Not part of it: {listed(result.left_out)}")
        if result.mixed:
            page.line(f"Also changed outside this work: {listed(result.mixed)}")


@show.register
def show_presented(result: Presented, page: Page) -> None:
    if result.plan:
        page.block(result.plan)
        page.line()
    if review := result.review:
        page.line(
            Style.BOLD(f"A cold review by {review.by}"),
            f" ({review.verdict})" if review.verdict else "",
        )
        page.block(review.notes or "No remarks.")
    if result.error:
        page.line(Style.WAIT(result.error.message), Style.DIM(f" Its draft is {result.draft}"))
        page.next(result.error.next)
    else:
        page.line(Style.GOOD("Accepted"), f" the plan of {result.work}")


def _standing(details: Details) -> Part:
    if details.work.depth is Depth.READ_ONLY:
        return ""
    if details.standing is CommitBasis.VERIFIED:
        return Style.GOOD(details.standing)
    return Style.WAIT(details.standing)


def _details(details: Details, page: Page) -> None:
    _heading(details.work, page)
    commits = [f"{short(commit.id)} ({commit.standing})" for commit in details.commits]
    rows: list[tuple[str, Part]] = [
        ("checkout", details.work.checkout),
        ("plan", details.plan if details.plan != "none" else ""),
        ("standing", _standing(details)),
        ("changes", listed(details.scope)),
        ("also changed outside it", listed(details.mixed)),
        ("not its own", listed(details.others)),
        ("pending", listed(details.pending)),
        ("commits", listed(commits)),
    ]
    page.table(((Style.DIM(name), value) for name, value in rows if value), indent=2)
    for note in details.notes:
        page.line()
        page.block(note)
    page.line()
    history = [
        (Style.DIM(time.strftime("%b %d %H:%M", time.localtime(entry.at))), entry.by, entry.what)
        for entry in details.history
    ]
    page.table(history, indent=2)


@show.register
def show_work_status(status: WorkStatus, page: Page) -> None:
    if status.current:
        _details(status.current, page)
    else:
        page.line("No work is open here.")
    if status.unfinished:
        page.line(Style.BOLD("Unfinished"))
        rows = (
            (work.id, work.title, Style.DIM(f"{work.depth}, {work.state}"), work.note)
            for work in status.unfinished
        )
        page.table(rows, indent=2)
    page.next(status.current.next if status.current else OPEN)
