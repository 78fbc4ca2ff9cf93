"""The API's requests that came with an idempotency key, and what each was told."""

import time

from msgspec import Struct

from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file
from gatepost.system.places import Places

_KEPT_SECONDS = 24 * 3600


class Earlier(Struct, frozen=True):
    """The request that first came with a key, and its reply once there is one."""

    request: str
    reply: bytes | None


class Requests:
    """The idempotency keys of the last day."""

    def __init__(self, places: Places) -> None:
        self._database = Database(user_ledger_file(places), "requests")

    def close(self) -> None:
        self._database.close()

    def claim(self, key: str, request: str) -> Earlier | None:
        """Return the earlier request with this key. A new key becomes the caller's."""
        now = time.time()
        with self._database.transaction():
            self._database.execute("DELETE FROM requests WHERE at < ?", [now - _KEPT_SECONDS])
            rows = self._database.query("SELECT request, reply FROM requests WHERE key = ?", [key])
            if rows:
                return Earlier(*rows[0])
            sql = "INSERT INTO requests VALUES (?, ?, ?, NULL)"
            self._database.execute(sql, [key, request, now])
        return None

    def settle(self, key: str, reply: bytes) -> None:
        self._database.execute("UPDATE requests SET reply = ? WHERE key = ?", [reply, key])
