"""The list of checkpoints that `gatepost undo` shows."""

from datetime import UTC, datetime

from msgspec import Struct

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.text import printable
from gatepost.ledger.clone.undo import Checkpoint
from gatepost.work.undo import Checkpoints


class CheckpointSummary(Struct, frozen=True, kw_only=True):
    """One call that changed files, as the list shows it."""

    id: int
    at: datetime
    session: str
    work: str
    call: str
    paths: list[str]
    undone: bool
    unconfirmed: bool  # it may not have run
    lost: bool  # a tree that it needs is gone, so its paths are unknown


class CheckpointList(Struct, frozen=True):
    """The latest calls, and how many there are in all."""

    checkpoints: list[CheckpointSummary]  # newest first
    total: int


def recent_calls(checkpoints: Checkpoints, limit: int) -> CheckpointList:
    """Return the latest calls. A call counts as undone unless its undo was undone too."""
    every = checkpoints.all()
    undone: set[int] = set()
    calls = []
    for checkpoint in every[:limit]:
        if checkpoint.id not in undone and not checkpoint.unconfirmed:
            undone.update(checkpoint.undoes)
        paths = _paths(checkpoints, checkpoint)
        call = CheckpointSummary(
            id=checkpoint.id,
            at=datetime.fromtimestamp(checkpoint.at, UTC),
            session=checkpoint.session,
            work=checkpoint.work,
            call=checkpoint.call,
            paths=paths or [],
            undone=checkpoint.id in undone,
            unconfirmed=checkpoint.unconfirmed,
            lost=paths is None,
        )
        calls.append(call)
    return CheckpointList(calls, len(every))


def _paths(checkpoints: Checkpoints, checkpoint: Checkpoint) -> list[str] | None:
    """Return the paths that a call changed, or None if its trees are gone."""
    try:
        return [
            printable(path)
            for path in checkpoints.snapshots.trees.changes(checkpoint.before, checkpoint.after)
        ]
    except GatepostError as error:
        if error.code == ErrorCode.SNAPSHOT_GONE:
            return None
        raise
