from gatepost.core.text import counted, listed
from gatepost.surfaces.cli.page import Page, Style, Styled
from gatepost.surfaces.cli.views import show
from gatepost.work.undo.listing import CheckpointList, CheckpointSummary
from gatepost.work.undo.take_back import Undone

_MOST_PATHS = 40


@show.register
def show_checkpoint_list(result: CheckpointList, page: Page) -> None:
    if not result.checkpoints:
        page.line(
            "No checkpoints. One is kept for each call with which an agent changes a file "
            "in this checkout."
        )
        return
    page.table(
        (
            Style.BOLD(str(it.id)),
            Style.DIM(f"{it.at.astimezone():%b %d %H:%M}"),
            _label(it),
            Style.DIM(listed(it.paths, 3)),
        )
        for it in result.checkpoints
    )
    if older := result.total - len(result.checkpoints):
        page.line(
            Style.DIM(f"and {older:,} older; to see all: gatepost undo --limit {result.total}")
        )
    page.line()
    page.line(
        "Take back one call with ",
        Style.COMMAND("gatepost undo ID"),
        ", or it and all after it with --since.",
    )


def _label(call: CheckpointSummary) -> str | Styled:
    if call.lost:
        return Style.DIM(f"{call.call} (its checkpoint is lost)")
    if call.undone:
        return Style.DIM(f"{call.call} (undone)")
    return f"{call.call} (may not have run)" if call.unconfirmed else call.call


@show.register
def show_undone(result: Undone, page: Page) -> None:
    calls = (
        f"call {result.calls[0]}" if len(result.calls) == 1 else counted(len(result.calls), "call")
    )
    rows = [("restore", it) for it in result.restored] + [("remove", it) for it in result.removed]
    page.line(_headline(result, calls, changed=bool(rows)))
    page.table(
        ((verb if result.dry_run else f"{verb}d", path) for verb, path in rows[:_MOST_PATHS]),
        indent=2,
    )
    if len(rows) > _MOST_PATHS:
        page.line(f"  and {len(rows) - _MOST_PATHS:,} more")
    if result.overwritten:
        verb = "Only --force does that, as it drops" if result.dry_run else "That dropped"
        page.line(Style.WAIT(f"{verb} later changes to {listed(result.overwritten)}."))
    if result.left:
        page.line(
            Style.WAIT(f"Left alone, being ignored or in another repository: {listed(result.left)}")
        )
    if result.only_copies:
        names = listed(result.only_copies)
        page.line(
            Style.WAIT(
                f"Kept without --force, as the only copy of what no checkpoint holds: {names}"
            )
        )
    if result.lost:
        page.line(
            Style.WAIT(
                f"Left alone, as the earlier content was pruned or lost: {listed(result.lost)}"
            )
        )
    if result.skipped:
        page.line(
            Style.WAIT(
                f"Skipped the calls that may not have run: {listed(map(str, result.skipped))}"
            )
        )
    if result.moved_head:
        page.line(
            Style.WAIT("HEAD moved too, and stays where it is. `git reflog` shows where it was.")
        )
    if result.checkpoint:
        page.line("To take this back: ", Style.COMMAND(f"gatepost undo {result.checkpoint}"))


def _headline(result: Undone, calls: str, *, changed: bool) -> str | Styled:
    partly = result.left or result.only_copies or result.lost
    if not changed:
        return (
            f"Nothing of {calls} can be taken back."
            if partly
            else f"There is nothing left to take back of {calls}."
        )
    if result.dry_run:
        return f"Taking back {calls} would:"
    return (
        Style.WAIT(f"Took back what was saved of {calls}:")
        if partly
        else Style.GOOD(f"Took back {calls}:")
    )
