"""`gatepost sessions`: lists the user's sessions, and shows one in detail."""

from pathlib import Path
from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.helpers import helper_store
from gatepost.app.work import checkout, is_on
from gatepost.core.calls.mode import Mode
from gatepost.helpers.reports import HelperReport, report
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.sessions import Counts, Session
from gatepost.operations import Changes, Who, operation
from gatepost.session.lookup import named_session
from gatepost.session.tracker import is_live
from gatepost.work.commands.results import WorkSummary, summary
from gatepost.work.undo.listing import CheckpointSummary, recent_calls

_CHECKPOINTS = 10
_HELPERS = 20


class Overview(Struct, frozen=True):
    """One session, as a row of a list."""

    id: str
    host: str
    directory: str
    role: str
    mode: Mode
    live: bool
    seen: float
    counts: Counts


class SessionList(Struct, frozen=True):
    """The user's sessions."""

    sessions: list[Overview]


class Detail(Struct, frozen=True):
    """A session with its work, helpers and checkpoints."""

    session: Overview
    helpers: list[HelperReport]
    work: WorkSummary | None = None
    changed: list[str] = []  # by that work, and not committed
    checkpoints: list[CheckpointSummary] = []  # its own among the checkout's latest
    here: bool = False  # it works in the caller's checkout, where `undo` applies


@operation("sessions", Who.OPERATOR, Changes.NOTHING)
def sessions(
    app: App, *, ended: Annotated[bool, "List the latest that have ended too."] = False
) -> SessionList:
    """List your agents' live sessions, in all directories."""
    with UserLedger(app.places) as ledger:
        return SessionList(
            [
                overview
                for overview in map(_overview, ledger.sessions.latest())
                if overview.live or ended
            ]
        )


@operation("sessions show", Who.OPERATOR, Changes.NOTHING)
def show(app: App, id: Annotated[str, "The session's id, or its beginning."]) -> Detail:
    """Show a session's work, helpers and checkpoints."""
    with UserLedger(app.places) as ledger:
        session = named_session(ledger, id)
    with helper_store(app) as staff:
        helpers = [
            report(staff.current(helper)).brief
            for helper in staff.helpers.find(_HELPERS, session=session.id)
        ]
    there = (
        app
        if Path(session.directory) == app.cwd
        else App(Path(session.directory), app.env, caller=app.caller)
    )
    if session.role or not there.cwd.is_dir() or not is_on(there):
        return Detail(_overview(session), helpers)
    with checkout(there) as its:
        work = its.ledger.work_of(session.id)
        calls = [
            call
            for call in recent_calls(its.checkpoints, _CHECKPOINTS).checkpoints
            if call.session == session.id
        ]
    here = app.initialised_clone is not None and app.clone.root == there.clone.root
    changed = sorted(work.scope.paths) if work else []
    return Detail(
        _overview(session), helpers, summary(work) if work else None, changed, calls, here
    )


def _overview(session: Session) -> Overview:
    return Overview(
        session.id,
        session.host,
        session.directory,
        session.role,
        session.mode,
        is_live(session),
        session.seen,
        session.counts,
    )
