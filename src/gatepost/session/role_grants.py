"""Lets an agent that Gatepost runs through the action gate, within the limits of its role."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from msgspec.structs import replace

from gatepost.actions.asking.broker import Broker
from gatepost.core.calls.gate import RoleGate, RoleLimits
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.ledger.user.database import UserLedger
from gatepost.session.role_gate import LimitedRoleGate
from gatepost.session.sessions import Sessions
from gatepost.system.places import Places


@contextmanager
def granted_role_gate(
    places: Places, open_sessions: Callable[[], Sessions], limits: RoleLimits
) -> Iterator[RoleGate]:
    """Grant a token for the limits while the block runs. Then orphan its sessions' open asks."""
    token = os.urandom(16).hex()
    with UserLedger(places) as ledger, closing(open_sessions()) as sessions:
        ledger.sessions.grant(token, replace(limits, checkout=os.path.realpath(limits.checkout)))
        try:
            yield LimitedRoleGate(sessions, limits, token)
        finally:
            ended = ledger.sessions.revoke(token)
            for session in ended:
                Broker(ledger).orphan(session.id)
        was_stopped = any(ledger.steering.stopped(session.id) for session in ended)
        if was_stopped and limits.writes and not limits.helper:
            # A stopped agent ends its turn as if it had finished.
            message = f"The {limits.role} was stopped, so its work is unfinished."
            raise GatepostError(ErrorCode.SESSION_STOPPED, message, "gatepost status")
