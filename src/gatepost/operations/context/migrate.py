"""`gatepost migrate`: brings a checkout over from GedPi."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.context.migration.checkpoints import LegacyCheckpoint
from gatepost.context.migration.placement import Item
from gatepost.context.migration.plan import Unfinished
from gatepost.core.text import printable
from gatepost.operations import Changes, Who, operation
from gatepost.operations.context.migration import migration, way_on


class Migrated(Struct, frozen=True):
    """What a migration did, or would do in a dry run."""

    dry_run: bool
    changed: bool  # or would be, in a dry run
    backup: str = ""  # empty where there is nothing of GedPi's
    files: int = 0
    documents: tuple[Item, ...] = ()
    checkpoints: tuple[LegacyCheckpoint, ...] = ()
    work: Unfinished | None = None
    carry_on: tuple[str, ...] = ()  # commands


@operation("migrate", Who.OPERATOR, Changes.MORE)
def migrate(
    app: App, *, dry_run: Annotated[bool, "Say what would be done, and write nothing."] = False
) -> Migrated:
    """Bring over GedPi's decisions, notes, skills and unfinished work. Its own files stay as they are."""

    if not (done := migration(app).run(dry=dry_run)):
        return Migrated(dry_run, changed=False)
    commands = tuple(way_on(app, done.work, done.backup)) if done.work else ()
    backup = printable(str(done.backup))
    return Migrated(
        dry_run, done.fresh, backup, done.files, done.items, done.checkpoints, done.work, commands
    )
