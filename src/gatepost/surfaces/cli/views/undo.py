from gatepost.core.text import counted, listed
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show
from gatepost.work.undo.listing import Calls
from gatepost.work.undo.take_back import Undone

_MOST_PATHS = 40


@show.register
def _(result: Calls, page: Page) -> None:
    if not result.checkpoints:
        page.line("No checkpoints. One is kept for each call with which an agent changes a file in this checkout.")
        return
    page.table(
        (
            Style.BOLD(str(it.id)),
            Style.DIM(f"{it.at.astimezone():%b %d %H:%M}"),
            Style.DIM(f"{it.call} (undone)") if it.undone else it.call,
            Style.DIM(listed(it.paths, 3)),
        )
        for it in result.checkpoints
    )
    if older := result.total - len(result.checkpoints):
        page.line(Style.DIM(f"and {older:,} older; to see all: gatepost undo --limit {result.total}"))
    page.line()
    page.line("Take back one call with ", Style.COMMAND("gatepost undo ID"), ", or it and all after it with --since.")


@show.register
def _(result: Undone, page: Page) -> None:
    calls = f"call {result.calls[0]}" if len(result.calls) == 1 else counted(len(result.calls), "call")
    rows = [("restore", it) for it in result.restored] + [("remove", it) for it in result.removed]
    if rows:
        page.line(f"Taking back {calls} would:" if result.dry_run else Style.GOOD(f"Took back {calls}:"))
    else:
        page.line(f"There is nothing left to take back of {calls}.")
    page.table(((verb if result.dry_run else f"{verb}d", path) for verb, path in rows[:_MOST_PATHS]), indent=2)
    if len(rows) > _MOST_PATHS:
        page.line(f"  and {len(rows) - _MOST_PATHS:,} more")
    if result.overwritten:
        verb = "Only --force does that, as it drops" if result.dry_run else "That dropped"
        page.line(Style.WAIT(f"{verb} later changes to {listed(result.overwritten)}."))
    if result.left:
        page.line(Style.WAIT(f"Left alone, being ignored files or submodules: {listed(result.left)}"))
    if result.moved_head:
        page.line(Style.WAIT("HEAD moved too, and stays where it is. `git reflog` shows where it was."))
    if result.checkpoint:
        page.line("To take this back: ", Style.COMMAND(f"gatepost undo {result.checkpoint}"))
