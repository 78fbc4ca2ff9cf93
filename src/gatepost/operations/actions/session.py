"""Follow a live session, stop it, or send it a message."""

import re
import time
from collections.abc import Mapping
from typing import Annotated

from msgspec import Struct
from msgspec.structs import astuple

from gatepost.actions.asking.devices import Devices
from gatepost.app import App
from gatepost.core.calls.event import Ruling
from gatepost.core.error import Exit, GatepostError
from gatepost.ledger.user.asks import AskState
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.sessions import Session
from gatepost.ledger.user.steering import NoteKind
from gatepost.operations import Changes, Range, Who, operation
from gatepost.session.lookup import named_session
from gatepost.session.tracker import is_live

_LONGEST = 8000
_LONGEST_WAIT = 30
_LATEST = 30
_PAGE = 500
_POLL = 0.1
_CURSOR = re.compile(r"[0-9]{1,18}(\.[0-9]{1,18}){2}")
Id = Annotated[str, "The session's id, or the start of it."]


class Live(Struct, frozen=True):
    id: str
    host: str
    directory: str
    mode: str
    seen: float
    stopped: bool
    asks: int  # that wait for an answer
    messages: int  # that wait to be delivered


class ActivityLine(Struct, frozen=True):
    at: float
    kind: str  # a ruling on a call, or the kind of a note
    text: str
    reason: str = ""


class Activity(Struct, frozen=True):
    session: Live
    lines: tuple[ActivityLine, ...]
    after: str  # give this back to hear only what is new
    ended: bool

    @property
    def sequel(self) -> Mapping[str, object] | None:
        return None if self.ended else {"id": self.session.id, "after": self.after, "wait": 5}


class Steered(Struct, frozen=True):
    session: Live
    kind: NoteKind


@operation("session follow", Who.OPERATOR, Changes.NOTHING)
def follow(
    app: App,
    id: Id,
    *,
    after: Annotated[str, "The `after` of an earlier result, to hear only what is new."] = "",
    wait: Annotated[
        float, f"Seconds to wait for something new, {_LONGEST_WAIT} at most.", Range(0)
    ] = 0,
) -> Activity:
    """Show a session's calls and messages as they come, until it ends. With --json, those so far."""
    deadline = time.monotonic() + min(_LONGEST_WAIT, wait)
    with UserLedger(app.places) as ledger:
        id = named_session(ledger, id).id
        while True:
            activity = _activity(ledger, named_session(ledger, id), after)
            if activity.lines or activity.ended or time.monotonic() >= deadline:
                return activity
            after = activity.after
            time.sleep(_POLL)


@operation("session send", Who.OPERATOR, Changes.MORE)
def send(app: App, id: Id, text: Annotated[str, "What the agent is told."]) -> Steered:
    """Send the agent a message, and lift a stop. Pi has it at once, and other hosts at their next hook event."""
    if not text.strip() or len(text) > _LONGEST:
        message = f"A message has 1 to {_LONGEST:,} characters."
        raise GatepostError(
            "usage", message, f"gatepost session send {id} 'Run the tests.'", Exit.USAGE
        )
    return _steer(app, id, NoteKind.MESSAGE, text)


@operation("session stop", Who.OPERATOR, Changes.MORE)
def stop(app: App, id: Id) -> Steered:
    """End the agent's turn, and refuse its calls until you next write to it."""
    return _steer(app, id, NoteKind.STOP)


@operation("session resume", Who.OPERATOR, Changes.MORE)
def resume(app: App, id: Id) -> Steered:
    """Lift a stop without sending a message."""
    return _steer(app, id, NoteKind.RESUME)


def _steer(app: App, id: str, kind: NoteKind, text: str = "") -> Steered:
    with UserLedger(app.places) as ledger:
        session = named_session(ledger, id)
        notes = ledger.steering
        if not is_live(session):
            raise GatepostError(
                "session-over", f"The session {session.id} is over.", "gatepost sessions"
            )
        if kind is NoteKind.MESSAGE and session.host == "gatepost":
            message = (
                f"This {session.role} is a model in Gatepost's own loop, which takes no messages."
            )
            raise GatepostError(
                "no-messages", message, f"gatepost session stop {session.id}", Exit.USAGE
            )
        with ledger.database.transaction():
            if kind is not NoteKind.STOP:
                notes.resume(session.id)
            if kind is not NoteKind.RESUME and not notes.stopped(session.id):
                notes.add(session.id, kind, text)
        steered = Steered(_live(ledger, session), kind)
    Devices(app.places).ring()
    return steered


def _live(ledger: UserLedger, session: Session) -> Live:
    pending = [it.kind for it in ledger.steering.pending(session.id)]
    waiting = ledger.asks.waiting(session.id), pending.count(NoteKind.MESSAGE)
    return Live(
        session.id,
        session.host,
        session.directory,
        session.mode,
        session.seen,
        NoteKind.STOP in pending,
        *waiting,
    )


def _activity(ledger: UserLedger, session: Session, after: str) -> Activity:
    decision, note, ask = _cursor(after, session)
    most = _PAGE if after else _LATEST
    # asking for no more than these ends the search at its first call
    made = sum(astuple(session.counts))
    entries, decision = ledger.decisions.since(
        session.id, decision, most if after else min(most, made)
    )
    notes = ledger.steering.since(session.id, note, most)
    asks = [
        it for it in ledger.asks.in_state(AskState.OPEN) if it.session == session.id and it.id > ask
    ]
    lines = [
        *(
            ActivityLine(
                it.at, it.ruling, it.subject, "" if it.ruling is Ruling.ALLOW else it.reason
            )
            for it in entries
        ),
        *(ActivityLine(it.at, it.kind, it.text) for it in notes),
        *(ActivityLine(it.asked, f"ask {it.id}", it.subject, it.reason) for it in asks),
    ]
    marks = (decision, notes[-1].id if notes else note, asks[-1].id if asks else ask)
    lines.sort(key=lambda it: it.at)
    return Activity(
        _live(ledger, session), tuple(lines), ".".join(map(str, marks)), not is_live(session)
    )


def _cursor(after: str, session: Session) -> list[int]:
    if after and not _CURSOR.fullmatch(after):
        message = "`after` has to be as an earlier result gave it."
        raise GatepostError("usage", message, f"gatepost session follow {session.id}", Exit.USAGE)
    return [int(it) for it in (after or "0.0.0").split(".")]
