"""The action gate, as an agent that Gatepost started meets it."""

import os
from collections.abc import Mapping

from msgspec.structs import replace

from gatepost.core.calls.action import Action
from gatepost.core.calls.event import Event, EventKind, Reply, Ruling
from gatepost.core.calls.gate import RoleLimits
from gatepost.core.calls.origin import CHARTER_VARIABLE, Origin
from gatepost.session.sessions import Sessions

_PATIENCE = 3600


class LimitedRoleGate:
    """Decides the calls of one agent that Gatepost started, within its role's limits."""

    def __init__(self, sessions: Sessions, limits: RoleLimits, token: str) -> None:
        self.variables: Mapping[str, str] = {CHARTER_VARIABLE: token}
        self._sessions = sessions
        self._event = Event(
            moment=EventKind.BEFORE_CALL,
            host="gatepost",
            session=f"{limits.role}-{os.urandom(6).hex()}",
            cwd=limits.checkout,
        )

    def decide(self, action: Action) -> Reply:
        reply = self._sessions.evaluate(
            replace(self._event, action=action), Origin(0, self.variables, _PATIENCE)
        )
        return reply if reply.ruling else replace(reply, ruling=Ruling.ALLOW)
