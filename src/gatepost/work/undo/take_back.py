"""Taking calls back: all of it or nothing, and never without saving what is there."""

import shlex
import time

from msgspec import Struct

from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import listed, printable
from gatepost.ledger.undo import Checkpoint
from gatepost.work.undo import Checkpoints
from gatepost.work.undo.restore import obstacles, require_stored, restore
from gatepost.work.undo.reversal import Reversal, reverse


class Undone(Struct, frozen=True, kw_only=True):
    calls: list[int]
    restored: list[str]
    removed: list[str]
    overwritten: list[str]  # of those, the ones whose later changes went too
    left: list[str]
    moved_head: bool  # one of the calls did, and that stands
    checkpoint: int | None  # takes this undo back; none when nothing was changed
    dry_run: bool


def take_back(checkpoints: Checkpoints, id: int, *, since: bool, force: bool, dry_run: bool) -> Undone:
    snapshots = checkpoints.snapshots
    chosen = [it for it in checkpoints.all() if it.id == id or (since and it.id > id)]
    if not chosen or chosen[-1].id != id:
        message = f"This checkout has no checkpoint {id}, or it has expired."
        raise GatepostError("no-checkpoint", message, "gatepost undo", Exit.USAGE)
    command = f"gatepost undo {'--since ' if since else ''}{id}"
    reversal = reverse(snapshots, chosen)
    changes = reversal.changes
    if blocking := [printable(path) for path in obstacles(snapshots.root, changes)]:
        message = f"Nothing was undone, because files that the undo would not save are in its way: {listed(blocking)}."
        file = shlex.quote(f"{printable(str(snapshots.root))}/{blocking[0]}")
        raise GatepostError("undo-blocked", message, f"mv -i {file} ELSEWHERE && {command}")
    if reversal.conflicts and not (force or dry_run):
        message = (
            f"Nothing was undone, because later changes overlap it in {listed(map(printable, reversal.conflicts))}. "
            "With --force those go too, and are saved first."
        )
        raise GatepostError("undo-conflict", message, f"{command} --force")
    require_stored(snapshots, changes)
    saved = None
    if changes and not dry_run:
        saved = _save(checkpoints, reversal, command, tuple(it.id for it in chosen))
        restore(snapshots, changes)
    return Undone(
        calls=[it.id for it in reversed(chosen)],
        restored=[printable(path) for path, change in changes.items() if change.after],
        removed=[printable(path) for path, change in changes.items() if not change.after],
        overwritten=list(map(printable, reversal.conflicts)),
        left=list(map(printable, reversal.left)),
        moved_head=any(it.moved_head for it in chosen),
        checkpoint=saved,
        dry_run=dry_run,
    )


def _save(checkpoints: Checkpoints, reversal: Reversal, command: str, undoes: tuple[int, ...]) -> int:
    """Before the first file is touched, so that even an undo that was cut short can be taken back."""
    trees = checkpoints.snapshots.trees
    before = trees.edit(trees.empty(), {path: change.before for path, change in reversal.changes.items()})
    after = trees.edit(trees.empty(), {path: change.after for path, change in reversal.changes.items()})
    return checkpoints.add(Checkpoint(at=time.time(), call=command, before=before, after=after, undoes=undoes))
