"""What all events share: the user's ledger, held open, and the parts of the action gate."""

import os
from collections.abc import Mapping

from gatepost.actions.analyser import Analyser
from gatepost.actions.asking.devices import Devices
from gatepost.actions.asking.router import AskRouter
from gatepost.actions.log import DecisionLog, redactor
from gatepost.actions.switches import Switches
from gatepost.core.files import stamp
from gatepost.ledger.user.database import UserLedger
from gatepost.session.tracker import Tracker
from gatepost.system.places import Places


class Services:
    """The long-lived objects that every event uses."""

    def __init__(self, places: Places, env: Mapping[str, str]) -> None:
        # Only what authorises waits for the disk.
        self.ledger = UserLedger(places, durable=False)
        self._durable = UserLedger(places)
        self._inode = os.stat(self.ledger.database.path).st_ino
        self.redact = redactor(env)
        self.analyser = Analyser(places, env)
        self.devices = Devices(places)
        self.log = DecisionLog(self.ledger, places.state, self.redact)
        self.asks = AskRouter(self.ledger, self._durable, self.devices, self.redact)
        self.tracker = Tracker(self.ledger.sessions, Switches(places))

    @property
    def displaced(self) -> bool:
        """The file that is held open is no longer the ledger."""
        now = stamp(self.ledger.database.path)
        return now is None or now[0] != self._inode

    def close(self) -> None:
        self.ledger.database.close()
        self._durable.database.close()
