"""Tickets tell the MCP server whose call it is serving.

Each is good once, for one tool and its arguments.
"""

import os
import time
from collections.abc import Mapping

import msgspec
from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.ledger import Database

PARAMETER = "ticket"
_LIFETIME = 24 * 3600  # a dialog may stay open overnight


class Bearer(Struct, frozen=True):
    """Whose call a ticket was issued for."""

    session: str
    host: str
    helper: str
    cwd: str


def _binding(tool: str, arguments: Mapping[str, object]) -> str:
    return digest([tool, {name: value for name, value in arguments.items() if name != PARAMETER}])


class TicketTable:
    """The tickets that have not been used."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def issue(self, bearer: Bearer, call: str, tool: str, arguments: Mapping[str, object]) -> str:
        token = os.urandom(16).hex()
        values = (token, call, _binding(tool, arguments), time.time(), msgspec.json.encode(bearer))
        self._database.execute("INSERT INTO tickets VALUES (?, ?, ?, ?, ?)", values)
        return token

    def redeem(self, tool: str, arguments: Mapping[str, object], call: str = "") -> Bearer | None:
        """Use up the ticket among the arguments, or the one for the host's id of the call."""
        token = str(arguments.get(PARAMETER))
        with self._database.transaction():
            rows = self._database.query(
                "SELECT token, bearer FROM tickets WHERE (token = ? OR call = nullif(?, ''))"
                " AND binding = ? AND issued > ? ORDER BY token = ? DESC, issued DESC LIMIT 1",
                [token, call, _binding(tool, arguments), time.time() - _LIFETIME, token],
            )
            if not rows:
                return None
            self._database.execute("DELETE FROM tickets WHERE token = ?", [rows[0][0]])
        return msgspec.json.decode(rows[0][1], type=Bearer)

    def prune(self) -> None:
        self._database.execute("DELETE FROM tickets WHERE issued < ?", [time.time() - _LIFETIME])
