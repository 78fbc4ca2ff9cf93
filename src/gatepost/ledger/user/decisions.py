"""The log of the action gate's decisions, and their count for each day."""

import time
from collections.abc import Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.mode import Mode
from gatepost.ledger import Database

_PAGE = 500
_PRUNED_AT_ONCE = 2000


class LoggedDecision(Struct, frozen=True, kw_only=True):
    id: int = 0
    at: float
    session: str
    host: str
    directory: str  # whose workspace and policy applied
    mode: Mode
    subject: str
    ruling: Ruling
    stage: str
    rule: str
    reason: str
    enforced: bool = True
    action: Action | None = None  # redacted; absent when the call cannot be decided again
    downloads: tuple[str, ...] = ()  # those of earlier calls that it used, for a replay


class Day(Struct, frozen=True):
    day: str
    allowed: int = 0
    asked: int = 0
    denied: int = 0


_decode = msgspec.json.Decoder(LoggedDecision).decode


def day_of(moment: float) -> str:
    return time.strftime("%Y-%m-%d", time.localtime(moment))


class DecisionTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entry: LoggedDecision) -> int:
        sql = "INSERT INTO decisions (at, session, ruling, entry) VALUES (?, ?, ?, ?)"
        with self._database.transaction():
            self._database.execute(
                sql, [entry.at, entry.session, entry.ruling, msgspec.json.encode(entry)]
            )
            return int(self._database.query("SELECT last_insert_rowid()")[0][0])

    def count(self, moment: float, ruling: Ruling) -> None:
        self._database.execute(
            "INSERT INTO days VALUES (?, ?, ?, ?) ON CONFLICT (day) DO UPDATE SET"
            " allowed = allowed + excluded.allowed, asked = asked + excluded.asked, denied = denied + excluded.denied",
            [
                day_of(moment),
                *(ruling is counted for counted in (Ruling.ALLOW, Ruling.ASK, Ruling.DENY)),
            ],
        )

    def newest(
        self, session: str = "", rulings: Sequence[Ruling] = tuple(Ruling)
    ) -> Iterator[LoggedDecision]:
        sql = (
            "SELECT id, entry FROM decisions WHERE id < ? AND substr(session, 1, ?) = ?"
            f" AND ruling IN ({', '.join('?' * len(rulings))}) ORDER BY id DESC LIMIT {_PAGE}"
        )
        below = 2**62
        while rows := self._database.query(sql, [below, len(session), session, *rulings]):
            yield from (replace(_decode(entry), id=id) for id, entry in rows)
            below = rows[-1][0]

    def since(self, session: str, after: int, most: int) -> tuple[list[LoggedDecision], int]:
        """The latest of one session's, oldest first, and the id up to which the log was searched."""
        top = self._database.query("SELECT coalesce(max(id), 0) FROM decisions")[0][0]
        sql = (
            "SELECT id, entry FROM decisions WHERE session = ? AND id > ? AND id <= ? ORDER BY "
            "id DESC LIMIT ?"
        )
        rows = self._database.query(sql, [session, after, top, most])
        return [replace(_decode(entry), id=id) for id, entry in reversed(rows)], top

    def days(self, most: int) -> list[Day]:
        return [
            Day(*row)
            for row in self._database.query("SELECT * FROM days ORDER BY day DESC LIMIT ?", [most])
        ]

    def today(self) -> Day:
        today = day_of(time.time())
        return next((day for day in self.days(1) if day.day == today), Day(today))

    def prune(self, before: float, keep: int) -> bool:
        """Takes a bounded bite, so that no decision waits long for it. True if it took any."""
        taken = self._database.execute(
            f"DELETE FROM decisions WHERE id IN (SELECT id FROM decisions ORDER BY id LIMIT {_PRUNED_AT_ONCE})"
            " AND (at < ? OR id <= (SELECT max(id) FROM decisions) - ?)",
            [before, keep],
        )
        return taken > 0
