"""Finds sessions in the user's ledger, and sums up the action gate for `status`."""

from pathlib import Path

from msgspec import Struct

from gatepost.actions.switches import Enforcement, Switches
from gatepost.core.error import Exit, GatepostError
from gatepost.ledger.user.asks import Ask, AskState
from gatepost.ledger.user.database import UserLedger, user_ledger_file
from gatepost.ledger.user.decisions import Day
from gatepost.ledger.user.sessions import Session
from gatepost.operators.caller import Caller
from gatepost.session.tracker import is_live
from gatepost.system.places import Places


class GateStatus(Struct, frozen=True):
    """The action gate, as seen from one directory."""

    enforcement: Enforcement
    off_until: int | None  # in seconds since the epoch
    asks: tuple[Ask, ...] = ()  # those that wait for an answer
    sessions: tuple[Session, ...] = ()  # those that are live in this directory
    today: Day | None = None


def gate_status(places: Places, directory: Path) -> GateStatus:
    """Sum up the action gate, at a cost that does not grow with the log."""
    switches = Switches(places)
    if not user_ledger_file(places).exists():
        return GateStatus(switches.enforcement, switches.off_until)
    with UserLedger(places) as ledger:
        return GateStatus(
            switches.enforcement,
            switches.off_until,
            asks=tuple(ledger.asks.in_state(AskState.OPEN)),
            sessions=tuple(live_here(directory, ledger)),
            today=ledger.decisions.today(),
        )


def live_here(directory: Path, ledger: UserLedger) -> list[Session]:
    """List the person's live sessions in the directory, above it and below it."""

    def is_here(session: Session) -> bool:
        other = Path(session.directory)
        return directory.is_relative_to(other) or other.is_relative_to(directory)

    return [
        session
        for session in ledger.sessions.latest()
        if not session.ended and not session.role and is_here(session) and is_live(session)
    ]


def calling_session(caller: Caller, ledger: UserLedger) -> Session:
    session = ledger.sessions.get(caller.session)
    if session is None:
        message = (
            "This call does not come from a session that Gatepost knows, so its hooks may not be "
            "firing."
        )
        raise GatepostError("no-session", message, "gatepost doctor")
    return session


def named_session(ledger: UserLedger, name: str) -> Session:
    """Return the session with this id, or the only one whose id starts so."""
    if exact := ledger.sessions.get(name):
        return exact
    found = [session for session in ledger.sessions.latest() if session.id.startswith(name)]
    if len(found) != 1:
        how_many = "More than one" if found else "No"
        message = f"{how_many} session has an id that starts with `{name}`."
        raise GatepostError("no-session", message, "gatepost sessions", Exit.USAGE)
    return found[0]
