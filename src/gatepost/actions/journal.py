"""Writing decisions down, with their secrets left out."""

import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gatepost import secrets
from gatepost.actions import modes
from gatepost.actions.call import Call
from gatepost.actions.decision import Decision, Stage, describe
from gatepost.core.action import Action
from gatepost.core.event import Event, Reply
from gatepost.core.text import printable
from gatepost.ledger.decisions import Entry
from gatepost.ledger.sessions import Session
from gatepost.ledger.user import UserLedger

KEPT = 8000  # characters of one text
_LONGEST_SECRET = 4000
_SUBJECT = 400


class Journal:
    def __init__(self, ledger: UserLedger, state: Path, env: Mapping[str, str]) -> None:
        self._ledger = ledger
        self._state = state
        self._known = secrets.values_in(env)

    def redact(self, text: str) -> str:
        hidden = secrets.redact(printable(text[: KEPT + _LONGEST_SECRET]), self._known)
        return hidden if len(text) <= KEPT else f"{hidden[:KEPT]}… [{len(text):,} characters in all]"

    def record(
        self, session: Session, action: Action, decision: Decision, *, enforced: bool, call: Call | None = None
    ) -> tuple[Entry, Session]:
        changes = call is not None and not call.analysis.only_looks
        subject = self.redact(describe(action))
        entry = Entry(
            at=time.time(),
            session=session.id,
            host=session.host,
            directory=session.directory,
            mode=call.mode if call else session.mode,
            subject=subject if len(subject) <= _SUBJECT else subject[:_SUBJECT] + "…",
            ruling=decision.ruling,
            stage=decision.stage,
            rule=self.redact(decision.rule),
            reason=decision.reason if decision.stage is Stage.ROUTINE else self.redact(decision.reason),
            enforced=enforced,
            action=self._replayable(action, subject) if call and not call.charter else None,
            downloads=tuple(map(printable, call.analysis.downloads_used)) if call else (),
        )
        with self._ledger.database.transaction():
            id = self._ledger.decisions.add(entry)
            self._ledger.decisions.count(entry.at, decision.ruling)
            session = self._ledger.sessions.update(
                session, lambda it: modes.counting(replace(it, seen=entry.at), decision.ruling, changes=changes)
            )
        return replace(entry, id=id), session

    def _replayable(self, action: Action, subject: str) -> Action | None:
        """Without the text that it writes, which is the project's and does not belong in a log."""
        if len(subject) > KEPT:
            return None
        return replace(
            action,
            command=subject if action.command else "",
            content="…" if action.content.strip() else "",  # writing nothing would empty the file
            arguments=self.redact(action.arguments),
            urls=tuple(map(self.redact, action.urls)),
        )

    def trace(self, setting: str, event: Event, reply: Reply, entry: Entry | None, seconds: float) -> None:
        """The stream behind GATEPOST_DEBUG. Anything can reach the daemon, so it appends to nothing but a log."""
        path = Path(event.cwd, setting) if setting.endswith((".jsonl", ".log")) else self._state / "debug.jsonl"
        line = {
            "at": time.time(),
            "moment": event.moment,
            "host": event.host,
            "session": event.session,
            "helper": event.helper,
            "reply": {"ruling": reply.ruling, "reason": self.redact(reply.reason), "status": reply.status},
            "decision": entry,
            "milliseconds": round(seconds * 1000, 3),
        }
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW | os.O_NONBLOCK
        with suppress(OSError, ValueError), open(os.open(path, flags, 0o600), "wb", buffering=0) as stream:
            stream.write(msgspec.json.encode(line) + b"\n")
