"""How the results of `gatepost migrate` read."""

from gatepost.context.migration.checkpoints import CheckpointState
from gatepost.context.migration.placement import Item, Placement
from gatepost.core.text import counted
from gatepost.operations.context.migrate import Migrated
from gatepost.surfaces.cli.page import Page, Style
from gatepost.surfaces.cli.views import show


@show.register
def show_migrated(result: Migrated, page: Page) -> None:
    if not result.backup:
        page.line("There is nothing to migrate: this checkout has no files in .ged or .omni")
        return
    pending = result.dry_run and result.changed
    if pending:
        page.line(
            Style.WAIT("This is a dry run, and nothing is written."),
            " A migration would leave this:",
        )
    elif not result.changed:
        page.line(Style.GOOD("This was migrated before, and nothing has changed since."))
    page.line(Style.BOLD("Backup"), f" of {counted(result.files, 'file')}: {result.backup}")
    if result.documents:
        page.line(Style.BOLD("Documents and skills"))
        page.table(((item.source, _placement(item)) for item in result.documents), indent=2)
    if result.checkpoints:
        page.line(Style.BOLD("Checkpoints"))
        page.table(
            ((saved.path, saved.standing, saved.why) for saved in result.checkpoints), indent=2
        )
    _work(result, page)
    if pending:
        page.next("gatepost migrate")
    elif result.changed and any(item.fate is Placement.MOVED for item in result.documents):
        page.line("Read the new files, and commit those that you want to keep.")
        page.next("git status")


def _placement(item: Item) -> str:
    match item.fate:
        case Placement.MOVED:
            return f"copied to {item.to}"
        case Placement.PRESENT:
            return f"already in {item.to}" if item.to else "copied by an earlier migration"
        case Placement.TEMPLATE:
            return "left: it is an untouched template"
        case Placement.LEFT:
            return f"left: {item.why}"


def _work(result: Migrated, page: Page) -> None:
    if work := result.work:
        page.line(Style.BOLD("Imported work"), f" {work.id}: {work.title}")
        page.block(
            "It is paused, with failed migration-required evidence, and cannot be resumed. "
            "To carry it on:"
        )
        page.block("\n".join(result.carry_on), indent=4, style=Style.COMMAND)
        if work.papers:
            page.block(f"Its papers in the backup: {', '.join(work.papers)}", style=Style.DIM)
    elif any(
        checkpoint.standing is not CheckpointState.INACTIVE for checkpoint in result.checkpoints
    ):
        page.line(
            "No work is imported. To carry one on, read its papers in the backup, and open "
            "new work:"
        )
        page.block(
            'gatepost work open "TITLE" --depth planned-change', indent=4, style=Style.COMMAND
        )
