"""Who is calling an operation, told from the process's ancestors."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from gatepost.core.error import GatepostError
from gatepost.core.hosts.profile import session_variables
from gatepost.ledger.user.database import UserLedger, user_ledger_file
from gatepost.system.lineage import lineage
from gatepost.system.places import Places


class Caller(Struct, frozen=True):
    """Whoever calls an operation: an operator, or an agent under a gate."""

    operator: bool
    description: str
    session: str = ""  # the live session that the call comes from, as its host names it
    helper: str = ""  # set when it is known to come from a helper of that session
    # Its terminal is the host's own dialog, which only the person can answer.
    attended: bool = False


OPERATOR = Caller(True, "an operator")


def agent(host: str, session: str, helper: str = "") -> Caller:
    """Return the caller for an agent in a host's session."""
    return Caller(False, f"inside a {host} session", session, helper)


def identify(places: Places, env: Mapping[str, str] = os.environ) -> Caller:
    """Return who started this process."""
    ancestors = lineage(os.getppid())
    if any(ancestor.is_ours for ancestor in ancestors):
        return Caller(False, "an agent or a check that Gatepost started")
    # A host's variable finds a caller that has been orphaned, or is in the host's own sandbox.
    named = [env[name] for name in session_variables() if env.get(name)]
    try:
        return _in_session(places, [ancestor.key for ancestor in ancestors], named)
    except GatepostError:
        if named:
            return Caller(False, "inside a host's session")
        # A person must still be able to run `off` and `doctor` over a broken ledger.
        return OPERATOR


def _in_session(places: Places, ancestors: Sequence[str], named: Sequence[str]) -> Caller:
    """Return the agent of the session that an ancestor or a variable shows, or else an operator."""
    if not user_ledger_file(places).exists():
        return OPERATOR
    with UserLedger(places) as ledger:
        hosted = ledger.sessions.hosted_by(ancestors)
        candidates = [ledger.sessions.get(session_id) for session_id in named]
    # One host can hold several sessions. A variable chooses among those, and never another host's.
    for session in candidates:
        if session and not session.ended and (not hosted or session.process == hosted.process):
            return agent(session.host, session.id)
    if hosted:
        return agent(hosted.host, hosted.id)
    return OPERATOR
