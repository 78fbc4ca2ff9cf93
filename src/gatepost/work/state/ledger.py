"""The work gate's part of a clone's ledger."""

import os
import time
from collections.abc import Set

from msgspec.structs import replace

from gatepost.core.evidence import CheckResult
from gatepost.core.text import printable
from gatepost.ledger import Database
from gatepost.ledger.clone.work import Table
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import (
    RecordedCall,
    RecordedCommit,
    SessionRecord,
    Verification,
    Work,
    WorkHistoryEntry,
)

_LOOK_BACK = 20


class WorkLedger:
    """The tables of works, sessions, calls and evidence."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.works = Table(database, "works", Work, "id", "checkout", "finished")
        self.history = Table(database, "work_history", WorkHistoryEntry, "work")
        self.sessions = Table(database, "work_seats", SessionRecord, "session", "writes")
        self.calls = Table(database, "work_calls", RecordedCall, "session", "id", "checkout")
        self.verifications = Table(database, "work_verifications", Verification, "work", "tree")
        self.runs = Table(database, "work_runs", CheckResult, "tree", "definition")
        self.commits = Table(database, "work_commits", RecordedCommit, "id", "work", "stamp")

    def work(self, id: str) -> Work | None:
        return self.works.latest(id=id) if id else None

    def current(self, work: Work) -> Work:
        """Return a work as it is stored now."""
        return self.work(work.id) or work

    def unfinished(self, checkout: str) -> list[Work]:
        """Return a checkout's unfinished works that can be selected, the latest first."""
        return [
            work
            for work in self.works.find(_LOOK_BACK, checkout=checkout, finished=False)
            if not work.barred
        ]

    def holder(self, work: Work, paths: Set[str]) -> Work | None:
        """Return another active work in the same checkout that has changed any of these paths."""
        for other in self.unfinished(work.checkout):
            if (
                other.id != work.id
                and other.state is WorkState.ACTIVE
                and other.scope.paths & paths
            ):
                return other
        return None

    def save(self, work: Work, by: str, what: str) -> Work:
        """Store a work and a line of its history, in one transaction."""
        with self.database.transaction():
            self.history.put(WorkHistoryEntry(work.id, time.time(), by, what))
            return self.works.put(work)

    def note(self, work: Work, by: str, what: str) -> None:
        """Add a line to a work's history, without overwriting what has changed since it was read."""
        with self.database.transaction():
            self.save(self.current(work), by, what)

    def new_id(self) -> str:
        while True:
            id = f"w-{os.urandom(3).hex()}"
            if self.work(id) is None:
                return id

    def session(self, session: str) -> SessionRecord:
        return self.sessions.latest(session=session) or SessionRecord(
            session=session, request=nonce(), requested=time.time()
        )

    def change_session(self, session: str, **changes: object) -> SessionRecord:
        with self.database.transaction():
            return self.sessions.put(replace(self.session(session), **changes))

    def work_of(self, session: str) -> Work | None:
        return self.work(self.session(session).work)

    def other_writer(self, checkout: str, session: str, idle: float) -> SessionRecord | None:
        """Return another session that is the checkout's writer, and has not fallen silent."""
        for record in self.sessions.find(writes=checkout):
            if record.session != session and record.is_present(time.time(), idle):
                return record
        return None

    def lease(self, checkout: str, session: str, idle: float) -> bool:
        """Make a session the checkout's writer, unless another is."""
        with self.database.transaction():
            if self.other_writer(checkout, session, idle):
                return False
            holders = [record.session for record in self.sessions.find(writes=checkout)]
            if holders != [session]:
                for holder in holders:
                    self.change_session(holder, writes="")
                self.change_session(session, writes=checkout, seen=time.time(), ended=False)
            return True


def person_in(checkout: str) -> str:
    """Return the session's name under which the person's own commands in a checkout are recorded."""
    return f"person:{printable(checkout)}"


def nonce() -> str:
    return os.urandom(16).hex()
