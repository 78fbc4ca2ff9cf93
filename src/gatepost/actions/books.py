"""The user's ledger as the daemon holds it open, with the parts of the action gate that write in it."""

import os
from collections.abc import Mapping

from gatepost.actions import modes, tools
from gatepost.actions.desk import Desk
from gatepost.actions.journal import Journal
from gatepost.actions.presence import Presence
from gatepost.actions.roster import Roster
from gatepost.actions.stamps import stamp
from gatepost.actions.switches import Enforcement, Switches
from gatepost.core.action import Action
from gatepost.core.error import GatepostError
from gatepost.core.event import Event
from gatepost.core.gate import Charter
from gatepost.core.origin import CHARTER_VARIABLE, Origin
from gatepost.ledger.sessions import Session
from gatepost.ledger.tickets import PARAMETER, Bearer
from gatepost.ledger.user import UserLedger
from gatepost.places import Places


class Books:
    def __init__(self, places: Places, env: Mapping[str, str], switches: Switches) -> None:
        # Only what authorises waits for the disk.
        self.ledger = UserLedger(places, durable=False)
        self._durable = UserLedger(places)
        self._inode = os.stat(self.ledger.database.path).st_ino
        self.journal = Journal(self.ledger, places.state, env)
        self.desk = Desk(self.ledger, self._durable, self.journal.redact)
        self.presence = Presence(places)
        self.roster = Roster(self.ledger.sessions, switches)

    @property
    def displaced(self) -> bool:
        now = stamp(self.ledger.database.path)
        return now is None or now[0] != self._inode

    def close(self) -> None:
        self.ledger.database.close()
        self._durable.database.close()

    def charter(self, origin: Origin) -> Charter | None:
        if CHARTER_VARIABLE not in origin.variables:
            return None
        if charter := self.ledger.sessions.charter(origin.variables[CHARTER_VARIABLE]):
            return charter
        raise GatepostError("no-charter", "The run that started this agent is over.", "gatepost status")

    def ticketed(self, event: Event, action: Action) -> Action:
        """Whatever ticket the model passed is overwritten."""
        arguments = tools.arguments_of(action)
        bearer = Bearer(event.session, event.host, event.helper, action.cwd)
        ticket = self.ledger.tickets.issue(bearer, event.call, action.name, arguments)
        return tools.with_arguments(action, {**arguments, PARAMETER: ticket})

    def status(self, session: Session, enforcement: Enforcement) -> str:
        return modes.status_line(session, enforcement, self.ledger.asks.waiting(session.id))
