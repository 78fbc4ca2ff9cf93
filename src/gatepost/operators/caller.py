"""Who is calling an operation, told from the process's ancestors."""

import os
from collections.abc import Mapping, Sequence

from msgspec import Struct

from gatepost.core.error import GatepostError
from gatepost.core.hosts.profile import session_variables
from gatepost.system.places import Places


class Caller(Struct, frozen=True):
    operator: bool
    description: str
    session: str = ""  # the live session that the call comes from, as its host names it
    helper: str = ""  # set when it is known to come from a helper of that session
    attended: bool = (
        False  # its terminal is the host's own dialog, which only the person can answer
    )


OPERATOR = Caller(True, "an operator")


def agent(host: str, session: str, helper: str = "") -> Caller:
    return Caller(False, f"inside a {host} session", session, helper)


def identify(places: Places, env: Mapping[str, str] = os.environ) -> Caller:
    from gatepost.system.lineage import lineage

    ancestors = lineage(os.getppid())
    if any(it.is_ours for it in ancestors):
        return Caller(False, "an agent or a check that Gatepost started")
    # A host's variable finds a caller that has been orphaned, or is in the host's own sandbox.
    named = [env[name] for name in session_variables() if env.get(name)]
    try:
        return _in_session(places, [it.key for it in ancestors], named)
    except GatepostError:
        # A person must still be able to run `off` and `doctor` over a broken ledger.
        return Caller(False, "inside a host's session") if named else OPERATOR


def _in_session(places: Places, ancestors: Sequence[str], named: Sequence[str]) -> Caller:
    from gatepost.ledger.user.database import UserLedger, user_ledger_file

    if not user_ledger_file(places).exists():
        return OPERATOR
    with UserLedger(places) as ledger:
        hosted = ledger.sessions.hosted_by(ancestors)
        live = [it for it in map(ledger.sessions.get, named) if it and not it.ended]
    # One host can hold several sessions. A variable chooses among those, and never names another host's.
    session = next((it for it in live if not hosted or it.process == hosted.process), hosted)
    return agent(session.host, session.id) if session else OPERATOR
