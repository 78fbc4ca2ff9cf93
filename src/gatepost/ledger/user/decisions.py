"""The log of the action gate's decisions, and their count for each day."""

import time
from collections.abc import Iterable, Iterator, Sequence

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.mode import Mode
from gatepost.ledger import Database
from gatepost.ledger.store import placeholders

_PAGE = 500
_PRUNED_AT_ONCE = 2000


class LoggedDecision(Struct, frozen=True, kw_only=True):
    """The action gate's answer to one call, as the log keeps it."""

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
    """How many calls were allowed, asked about and denied on one day."""

    day: str
    allowed: int = 0
    asked: int = 0
    denied: int = 0


_decode = msgspec.json.Decoder(LoggedDecision).decode


def decode_decisions(rows: Iterable[tuple[int, bytes]]) -> list[LoggedDecision]:
    """Return the decisions in the rows of `SELECT id, entry FROM decisions`."""
    return [replace(_decode(entry), id=id) for id, entry in rows]


def day_of(at: float) -> str:
    """Return the local date of a time."""
    return time.strftime("%Y-%m-%d", time.localtime(at))


class DecisionTable:
    """The log, and the counts for each day, which outlast it."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, entry: LoggedDecision) -> int:
        """Log a decision, and return its id."""
        sql = "INSERT INTO decisions (at, session, ruling, entry) VALUES (?, ?, ?, ?)"
        values = (entry.at, entry.session, entry.ruling, msgspec.json.encode(entry))
        return self._database.insert(sql, values)

    def count(self, at: float, ruling: Ruling) -> None:
        """Add one to a day's count of a ruling."""
        sql = (
            "INSERT INTO days VALUES (?, ?, ?, ?) ON CONFLICT (day) DO UPDATE SET"
            " allowed = allowed + excluded.allowed, asked = asked + excluded.asked,"
            " denied = denied + excluded.denied"
        )
        added = [ruling is Ruling.ALLOW, ruling is Ruling.ASK, ruling is Ruling.DENY]
        self._database.execute(sql, [day_of(at), *added])

    def newest(
        self, session: str = "", rulings: Sequence[Ruling] = tuple(Ruling)
    ) -> Iterator[LoggedDecision]:
        """Yield decisions, the newest first. `session` may be the start of an id."""
        sql = (
            "SELECT id, entry FROM decisions WHERE id < ? AND substr(session, 1, ?) = ?"
            f" AND ruling IN ({placeholders(rulings)}) ORDER BY id DESC LIMIT {_PAGE}"
        )
        below = 2**62
        while rows := self._database.query(sql, [below, len(session), session, *rulings]):
            yield from decode_decisions(rows)
            below = rows[-1][0]

    def since(self, session: str, after: int, most: int) -> tuple[list[LoggedDecision], int]:
        """Return a session's latest decisions, oldest first, and the last id that was searched."""
        top = self._database.value("SELECT coalesce(max(id), 0) FROM decisions")
        sql = (
            "SELECT id, entry FROM decisions WHERE session = ? AND id > ? AND id <= ?"
            " ORDER BY id DESC LIMIT ?"
        )
        rows = self._database.query(sql, [session, after, top, most])
        return decode_decisions(reversed(rows)), top

    def days(self, most: int) -> list[Day]:
        rows = self._database.query("SELECT * FROM days ORDER BY day DESC LIMIT ?", [most])
        return [Day(*row) for row in rows]

    def today(self) -> Day:
        today = day_of(time.time())
        return next((day for day in self.days(1) if day.day == today), Day(today))

    def prune(self, before: float, keep: int) -> bool:
        """Remove some old decisions, so few that no call waits long. Returns whether any went."""
        oldest = f"SELECT id FROM decisions ORDER BY id LIMIT {_PRUNED_AT_ONCE}"
        sql = (
            f"DELETE FROM decisions WHERE id IN ({oldest})"
            " AND (at < ? OR id <= (SELECT max(id) FROM decisions) - ?)"
        )
        return self._database.execute(sql, [before, keep]) > 0
