"""The action gate's part of the user's ledger."""

import time
from pathlib import Path

from gatepost.ledger import Database
from gatepost.ledger.user import helpers
from gatepost.ledger.user.asks import AskTable
from gatepost.ledger.user.decisions import DecisionTable
from gatepost.ledger.user.mode_models import ModeModelTable
from gatepost.ledger.user.sessions import SessionTable
from gatepost.ledger.user.steering import SteeringTable
from gatepost.ledger.user.tickets import TicketTable
from gatepost.system.places import Places

_PARTS = ("actions", "mode_models", "staffing", "steering")


def user_ledger_file(places: Places) -> Path:
    return places.state / "ledger.sqlite"


class UserLedger:
    """The user's ledger, opened with the tables that a tool call needs."""

    def __init__(self, places: Places, *, durable: bool = True) -> None:
        self.database = Database(user_ledger_file(places), *_PARTS, durable=durable)
        self.sessions = SessionTable(self.database)
        self.decisions = DecisionTable(self.database)
        self.asks = AskTable(self.database)
        self.mode_models = ModeModelTable(self.database)
        self.steering = SteeringTable(self.database)
        self.tickets = TicketTable(self.database)

    def __enter__(self) -> "UserLedger":
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    def prune(self, days: int, decisions: int) -> bool:
        """Remove what is older than `days`. Returns whether there may be more to remove."""
        before = time.time() - days * 24 * 3600
        with self.database.transaction():
            self.sessions.prune(before)
            self.mode_models.prune()
            self.asks.prune(before)
            self.steering.prune(before)
            self.tickets.prune()
            helpers.prune(self.database, before)
            return self.decisions.prune(before, decisions)
