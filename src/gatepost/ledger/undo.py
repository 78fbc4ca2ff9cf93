from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.ledger import Database

_FIELDS = "at, session, work, call, before, after, moved_head, undoes"


class Checkpoint(Struct, frozen=True, kw_only=True):
    """The files of a checkout before and after one call, as trees of their bytes on disk."""

    id: int = 0
    at: float
    session: str = ""
    work: str = ""
    call: str
    before: str
    after: str
    moved_head: bool = False
    undoes: tuple[int, ...] = ()  # the checkpoints that this call, an undo, took back


class UndoLedger:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, checkout: Path, it: Checkpoint) -> int:
        undoes = msgspec.json.encode(it.undoes).decode()
        values = (bytes(checkout), it.at, it.session, it.work, it.call, it.before, it.after, it.moved_head, undoes)
        insert = f"INSERT INTO checkpoints (checkout, {_FIELDS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        with self._database.transaction():
            self._database.execute(insert, values)
            return int(self._database.query("SELECT last_insert_rowid()")[0][0])

    def of(self, checkout: Path, since: float) -> list[Checkpoint]:
        """Newest first."""
        select = f"SELECT id, {_FIELDS} FROM checkpoints WHERE checkout = ? AND at >= ? ORDER BY id DESC"
        return [
            Checkpoint(
                id=id,
                at=at,
                session=session,
                work=work,
                call=call,
                before=before,
                after=after,
                moved_head=bool(moved_head),
                undoes=tuple(msgspec.json.decode(undoes)),
            )
            for id, at, session, work, call, before, after, moved_head, undoes in self._database.query(
                select, [bytes(checkout), since]
            )
        ]

    def move(self, moved: Mapping[Path, Path]) -> None:
        """Give checkouts' checkpoints to their new paths, all at once, since two may have changed places."""
        cases = " ".join(["WHEN ? THEN ?"] * len(moved))
        paths = [bytes(path) for pair in moved.items() for path in pair]
        self._database.execute(f"UPDATE checkpoints SET checkout = CASE checkout {cases} ELSE checkout END", paths)

    def claim_expiry(self, now: float, interval: float) -> bool:
        """True for one caller in each interval."""
        with self._database.transaction():
            if self._database.query("SELECT 1 FROM expiries WHERE at BETWEEN ? AND ?", [now - interval, now]):
                return False
            self._database.execute("DELETE FROM expiries")
            self._database.execute("INSERT INTO expiries VALUES (?)", [now])
        return True

    def expire(self, before: float) -> set[str]:
        """Returns the trees that the remaining checkpoints of all checkouts need."""
        self._database.execute("DELETE FROM checkpoints WHERE at < ?", [before])
        return {tree for row in self._database.query("SELECT before, after FROM checkpoints") for tree in row}
