"""One user's helpers and their messages, and the lease that gives a checkout one writer."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from gatepost.core.error import Problem
from gatepost.core.text import printable
from gatepost.helpers.records import STOPPED, Helper, HelperState, Message, PeerLink
from gatepost.ledger import Database
from gatepost.ledger.clone.work import Table
from gatepost.ledger.user.sessions import SessionTable
from gatepost.system import secrets
from gatepost.system.lineage import is_running
from gatepost.work.refusals import refuse

LAUNCH_SECONDS = 60  # within which a host that was let start a helper says that it did
POLL_SECONDS = 0.05


class HelperStore:
    """The helpers, messages and peer links in the user's ledger."""

    def __init__(self, database: Database, idle: float) -> None:
        self.database = database
        self.helpers = Table(
            database,
            "helpers",
            Helper,
            "id",
            "session",
            "agent",
            "checkout",
            "lease",
            "seen",
            "ended",
        )
        self.messages = Table(database, "letters", Message, "session", "helper")
        self.links = Table(database, "peer_links", PeerLink, "sender", "target")
        self.sessions = SessionTable(database)
        self._idle = idle

    def get(self, id: str) -> Helper | None:
        helper = self.helpers.latest(id=id)
        return helper and self._recovered(helper)

    def current(self, helper: Helper) -> Helper:
        return self.get(helper.id) or helper

    def wait(
        self, helper: Helper, seconds: float, until: Callable[[Helper], bool] = lambda _: False
    ) -> Helper:
        """Return the helper once it has ended, `until` holds, or the time is up."""
        deadline = time.monotonic() + seconds
        while True:
            current = self.current(helper)
            if current.ended or until(current) or time.monotonic() >= deadline:
                return current
            time.sleep(POLL_SECONDS)

    def live(self, session: str) -> list[Helper]:
        """Return a session's helpers that have not ended, the latest first."""
        found = map(self._recovered, self.helpers.find(session=session, ended=False))
        return sorted(
            (helper for helper in found if not helper.ended), key=lambda helper: -helper.started
        )

    def acting(self, session: str, agent: str, *, marked: bool) -> list[Helper]:
        """Return the helpers that a call may come from.

        Where a host does not mark calls, that is every helper that the host is running.
        """
        if agent:
            return self.helpers.find(1, session=session, agent=agent)
        return [] if marked else [helper for helper in self.live(session) if not helper.delegated]

    def change(self, helper: Helper, **changes: object) -> Helper:
        with self.database.transaction():
            return self.helpers.put(replace(self.helpers.latest(id=helper.id) or helper, **changes))

    def writer(self, checkout: str) -> Helper | None:
        """Return the helper that holds a checkout's lease.

        A lease lasts as long as its holder's process. A host's helper may vanish with no event, so
        its lease also lapses when it has been silent for too long.
        """
        for holder in map(self._recovered, self.helpers.find(lease=checkout)):
            patience = LAUNCH_SECONDS if holder.state is HelperState.LAUNCHING else self._idle
            if holder.lease and (holder.delegated or time.time() - holder.seen < patience):
                return holder
        return None

    def lease(self, helper: Helper, checkout: str) -> Helper:
        """Record a helper as a checkout's one writer, or raise."""
        with self.database.transaction():
            holder = self.writer(checkout)
            if holder and holder.id != helper.id:
                refuse(taken(holder))
            for lapsed in self.helpers.find(lease=checkout):
                self.change(lapsed, lease="")
            self.note_writing(checkout)
            return self.change(helper, lease=checkout, seen=time.time())

    def note_writing(self, checkout: str) -> None:
        """Record that a writer is active in the checkout.

        Read-only helpers are then not blamed for later changes there.
        """
        for reader in self.helpers.find(checkout=checkout, ended=False):
            if reader.alone:
                self.change(reader, alone=False)

    def end(self, helper: Helper, problem: Problem | None = None, **changes: object) -> Helper:
        """End a helper: free its lease, stop the helpers that it started, and tell its parent."""
        with self.database.transaction():
            stored = self.helpers.latest(id=helper.id) or helper
            if stored.ended:
                return stored
            state = HelperState.FAILED if problem else HelperState.DONE
            helper = self.change(
                helper, state=state, problem=problem, lease="", question="", **changes
            )
            for child in self.helpers.find(session=helper.session, ended=False):
                if child.parent == helper.id:
                    self.stop(child)
            if helper.role:
                how = (
                    f"failed, so do not rely on what it said. {problem.message}"
                    if problem
                    else "has ended."
                )
                self.tell_parent(helper, f"{how} Its report: the tool helper_report")
            return helper

    def stop(self, helper: Helper) -> Helper:
        """Stop a helper.

        One that Gatepost runs keeps its lease until its process has ended. One that a host runs
        ends at once, and is refused every further call.
        """
        if helper.ended:
            return helper
        if helper.delegated:
            return self.change(helper, stopping=True)
        return self.end(helper, STOPPED, stopping=True)

    def tell_parent(self, helper: Helper, what: str) -> None:
        if helper.session:
            text = secrets.redact(f"Helper {helper.name} {what}")
            self.messages.put(
                Message(session=helper.session, helper=helper.parent, text=text, about=helper.id)
            )

    def take_messages(self, session: str, helper: str, about: str = "") -> list[Message]:
        """Remove and return the messages for a session or its helper, oldest first.

        With `about`, take only those that tell of that helper.
        """
        if not self.messages.latest(session=session, helper=helper):
            return []
        with self.database.transaction():
            messages = self.messages.find(session=session, helper=helper)[::-1]
            self.messages.delete(session=session, helper=helper)
            for message in messages:
                if about and message.about != about:
                    self.messages.put(message)
        return [message for message in messages if not about or message.about == about]

    def _recovered(self, helper: Helper) -> Helper:
        """Return the helper, ended as interrupted if its process has gone."""
        if helper.ended or not helper.process or is_running(helper.process):
            return helper
        with self.database.transaction():
            # It may have been handed to another process since it was read.
            stored = self.helpers.latest(id=helper.id) or helper
            if stored.process != helper.process:
                return stored
            message = "Its process ended before it did. Whatever it had changed is kept."
            return self.end(stored, Problem("interrupted", message, "git status"))


def taken(holder: Helper) -> Problem:
    """Return the refusal of a change to a checkout whose lease the helper holds."""
    message = (
        f"Helper {holder.name} is writing in {printable(holder.lease)}, and a checkout has one writer at a time. "
        "Wait for it or stop it (tools: helper_report, helper_stop), or give the task to a writer in a worktree of "
        "its own (tool: delegate, with worktree)."
    )
    return Problem("checkout-taken", message, f"{holder.report_command} --wait")
