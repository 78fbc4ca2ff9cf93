"""The API's requests that came with an idempotency key, and what each was told."""

import time

from msgspec import Struct

from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file
from gatepost.system.places import Places

_KEPT_SECONDS = 24 * 3600


class Earlier(Struct, frozen=True):
    request: str
    reply: bytes | None


class Requests:
    def __init__(self, places: Places) -> None:
        self._database = Database(user_ledger_file(places), "requests")

    def close(self) -> None:
        self._database.close()

    def claim(self, key: str, request: str) -> Earlier | None:
        """None if the key is new, and now the caller's."""
        with self._database.transaction():
            self._database.execute(
                "DELETE FROM requests WHERE at < ?", [time.time() - _KEPT_SECONDS]
            )
            for row in self._database.query(
                "SELECT request, reply FROM requests WHERE key = ?", [key]
            ):
                return Earlier(*row)
            self._database.execute(
                "INSERT INTO requests VALUES (?, ?, ?, NULL)", [key, request, time.time()]
            )
        return None

    def settle(self, key: str, reply: bytes) -> None:
        self._database.execute("UPDATE requests SET reply = ? WHERE key = ?", [reply, key])
