"""`gatepost mode`: shows and switches the mode of sessions."""

from pathlib import Path
from typing import Annotated

from msgspec import Struct

from gatepost.actions import modes
from gatepost.actions.switches import Enforcement, Switches
from gatepost.app import App
from gatepost.core.calls.mode import Mode
from gatepost.core.error import GatepostError
from gatepost.ledger.user.database import UserLedger
from gatepost.ledger.user.sessions import Session
from gatepost.operations import Changes, Who, operation
from gatepost.session.lookup import calling_session, live_here, named_session


class SessionMode(Struct, frozen=True):
    """A live session and its mode."""

    id: str
    host: str
    directory: str
    mode: Mode


class Modes(Struct, frozen=True):
    """The modes in force here, for live sessions and for new ones."""

    mode: Mode  # of the latest session; without one, of the next
    enforcement: Enforcement
    sessions: tuple[SessionMode, ...]
    new_sessions: Mode  # what one that starts here gets
    configured: Mode  # what it would get if no mode had been kept


@operation("mode", Who.ANYONE, Changes.RECORDS, tool="mode")
def mode(
    app: App,
    mode: Annotated[Mode | None, "The mode to switch to."] = None,
    *,
    session: Annotated[str, "Only the session whose id starts with this."] = "",
) -> Modes:
    """Show or switch how freely a session may act. An agent may only tighten its own.

    In plan mode only the plan draft is writable. In manual, every change asks. In auto, routine calls run and the
    rest ask. Unattended is like auto, but asks wait in `gatepost asks`.

    It applies to the live sessions in this directory, and to those that start here from now on.
    """
    with UserLedger(app.places) as ledger:
        sessions = _chosen(app, ledger, session)
        if mode:
            sessions = [
                ledger.sessions.update(chosen, lambda stored: _switched(app, stored, mode))
                for chosen in sessions
            ]
            if app.caller.operator and not session:
                _keep(app, ledger, mode)
        starting = _starting(app, ledger)
    shown = tuple(SessionMode(live.id, live.host, live.directory, live.mode) for live in sessions)
    latest = shown[0].mode if shown else starting
    return Modes(latest, Switches(app.places).enforcement, shown, starting, app.policy.actions.mode)


def _chosen(app: App, ledger: UserLedger, name: str) -> list[Session]:
    if app.caller.operator:
        return [named_session(ledger, name)] if name else live_here(app.cwd, ledger)
    own = calling_session(app.caller, ledger)
    if not own.id.startswith(name):
        raise GatepostError(
            "not-operator",
            "An agent's mode is the only one that it can see or set.",
            "gatepost mode",
        )
    return [own]


def _keep(app: App, ledger: UserLedger, mode: Mode) -> None:
    """Make a mode the one that new sessions start in here.

    A looser mode that was kept for a folder further down would outweigh it there, so that goes.
    """
    for directory, kept in ledger.sessions.starting_modes():
        is_here = Path(directory) == app.cwd
        is_looser_below = Path(directory).is_relative_to(app.cwd) and not kept.tightens(mode)
        if is_here or is_looser_below:
            ledger.sessions.start_in(directory, None)
    if mode is not _starting(app, ledger):
        ledger.sessions.start_in(str(app.cwd), mode)


def _starting(app: App, ledger: UserLedger) -> Mode:
    return ledger.sessions.starting_mode(str(app.cwd)) or app.policy.actions.mode


def _switched(app: App, session: Session, mode: Mode) -> Session:
    if not app.caller.operator and not mode.tightens(session.mode):
        message = (
            f"An agent may only tighten the mode, which is {session.mode}. Ask the person to "
            "switch it."
        )
        raise GatepostError("not-operator", message, f"gatepost mode {mode} --session {session.id}")
    return modes.switched(session, mode)
