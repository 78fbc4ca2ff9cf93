"""Live sessions, and the processes that are known to be their hosts."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.calls.gate import RoleLimits
from gatepost.core.calls.mode import Mode
from gatepost.core.digest import digest
from gatepost.ledger import Database


class Counts(Struct, frozen=True):
    allowed: int = 0
    asked: int = 0
    denied: int = 0


class Session(Struct, frozen=True, kw_only=True, omit_defaults=True):
    id: str
    host: str
    directory: str  # where the person is working, wherever the agent's shell has wandered
    announced: bool = (
        False  # the host has said where that is; until then it is wherever the last call ran
    )
    process: str = ""  # of whatever runs its hooks
    seen: float = 0
    ended: bool = False
    role: str = ""  # set when Gatepost started its agent
    run: str = ""  # and then a digest of its charter's token
    chosen: Mode = Mode.AUTO  # the mode outside planning
    planning: bool = False
    host_plans: bool = False
    counts: Counts = Counts()
    refusals: int = 0  # since the last request or change
    helpers: tuple[str, ...] = ()
    visited: tuple[str, ...] = ()  # the checkouts whose gates have heard its calls

    @property
    def mode(self) -> Mode:
        return Mode.PLAN if self.planning or self.host_plans else self.chosen


_decode = msgspec.json.Decoder(Session).decode


class SessionTable:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, id: str) -> Session | None:
        rows = self._database.query("SELECT state FROM sessions WHERE id = ?", [id])
        return _decode(rows[0][0]) if rows else None

    def update(self, known: Session, change: Callable[[Session], Session]) -> Session:
        """Change the stored session, which another process may have touched since `known` was read."""
        with self._database.transaction():
            session = change(self.get(known.id) or known)
            values = (session.id, session.seen, msgspec.json.encode(session))
            self._database.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?)", values)
        return session

    def latest(self, most: int = 200) -> list[Session]:
        rows = self._database.query("SELECT state FROM sessions ORDER BY seen DESC LIMIT ?", [most])
        return [_decode(state) for (state,) in rows]

    def mark_host(self, process: str, session: str) -> None:
        self._database.execute("INSERT OR REPLACE INTO hosts VALUES (?, ?)", [process, session])

    def hosted_by(self, processes: Sequence[str]) -> Session | None:
        """The latest session of the first of these processes that is a host."""
        marks = ", ".join("?" * len(processes))
        found = dict(
            self._database.query(
                f"SELECT process, session FROM hosts WHERE process IN ({marks})", processes
            )
        )
        return next((self.get(found[it]) for it in processes if it in found), None)

    def starting_mode(self, directory: str) -> Mode | None:
        return next(
            (
                mode
                for above, mode in self.starting_modes()
                if Path(directory).is_relative_to(above)
            ),
            None,
        )

    def starting_modes(self) -> list[tuple[str, Mode]]:
        """The deepest directory first."""
        rows = self._database.query(
            "SELECT directory, mode FROM starting_modes ORDER BY length(directory) DESC"
        )
        return [(directory, Mode(mode)) for directory, mode in rows]

    def start_in(self, directory: str, mode: Mode | None) -> None:
        if mode:
            self._database.execute(
                "INSERT OR REPLACE INTO starting_modes VALUES (?, ?)", [directory, mode]
            )
        else:
            self._database.execute("DELETE FROM starting_modes WHERE directory = ?", [directory])

    def charter(self, token: str) -> RoleLimits | None:
        """The charter of whoever presents this token. That it was presented is noted."""
        rows = self._database.query(
            "SELECT charter, presented FROM charters WHERE token = ?", [token]
        )
        if rows and not rows[0][1]:
            self._database.execute("UPDATE charters SET presented = 1 WHERE token = ?", [token])
        return msgspec.json.decode(rows[0][0], type=RoleLimits) if rows else None

    def was_presented(self, token: str) -> bool:
        return bool(
            self._database.query("SELECT 1 FROM charters WHERE token = ? AND presented", [token])
        )

    def grant(self, token: str, charter: RoleLimits) -> None:
        sql = "INSERT INTO charters VALUES (?, ?, ?, 0)"
        self._database.execute(sql, [token, msgspec.json.encode(charter), time.time()])

    def revoke(self, token: str) -> list[Session]:
        """Ends the sessions that ran under it, and returns them."""
        sql = (
            "SELECT state FROM sessions WHERE seen >= (SELECT issued FROM charters WHERE token = ?)"
        )
        with self._database.transaction():
            recent = (_decode(state) for (state,) in self._database.query(sql, [token]))
            self._database.execute("DELETE FROM charters WHERE token = ?", [token])
            return [
                self.update(it, lambda it: replace(it, ended=True))
                for it in recent
                if it.run == digest(token)
            ]

    def prune(self, before: float) -> None:
        self._database.execute("DELETE FROM sessions WHERE seen < ?", [before])
        self._database.execute("DELETE FROM hosts WHERE session NOT IN (SELECT id FROM sessions)")
        self._database.execute("DELETE FROM trails WHERE session NOT IN (SELECT id FROM sessions)")
        self._database.execute("DELETE FROM charters WHERE issued < ?", [before])
