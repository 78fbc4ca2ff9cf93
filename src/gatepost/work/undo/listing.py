"""The list of checkpoints that `gatepost undo` shows."""

from datetime import UTC, datetime

from msgspec import Struct

from gatepost.core.text import printable
from gatepost.work.undo import Checkpoints


class Call(Struct, frozen=True, kw_only=True):
    id: int
    at: datetime
    session: str
    work: str
    call: str
    paths: list[str]
    undone: bool


class Calls(Struct, frozen=True):
    checkpoints: list[Call]  # newest first
    total: int


def recent_calls(checkpoints: Checkpoints, limit: int) -> Calls:
    every = checkpoints.all()
    undone: set[int] = set()
    calls = []
    for it in every[:limit]:
        if it.id not in undone:
            undone.update(it.undoes)
        paths = list(map(printable, checkpoints.snapshots.trees.changes(it.before, it.after)))
        at = datetime.fromtimestamp(it.at, UTC)
        calls.append(
            Call(id=it.id, at=at, session=it.session, work=it.work, call=it.call, paths=paths, undone=it.id in undone)
        )
    return Calls(calls, len(every))
