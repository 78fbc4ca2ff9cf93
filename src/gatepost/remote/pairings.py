"""Pinned keys: the devices that may steer this machine, and the machines that it may steer."""

import hashlib
import itertools
import re
import time

from msgspec import Struct

from gatepost.ledger import Database
from gatepost.ledger.user.database import user_ledger_file
from gatepost.remote.pairing import Address
from gatepost.system.places import Places


class Device(Struct, frozen=True):
    """A device that may steer this machine."""

    key: bytes
    name: str
    paired: float
    seen: float


class Machine(Struct, frozen=True):
    """A machine that this device may steer."""

    name: str
    address: Address


class Pairings:
    """The pinned keys and the open pairing code, in the user's ledger."""

    def __init__(self, places: Places) -> None:
        self._database = Database(user_ledger_file(places), "remote")

    def __enter__(self) -> "Pairings":
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def offer(self, secret: bytes, expires: float) -> None:
        """Store a code's secret, in place of any earlier one."""
        with self._database.transaction():
            self.withdraw()
            self._database.execute(
                "INSERT INTO pairing_codes VALUES (?, ?)", [_digest(secret), expires]
            )

    def withdraw(self) -> None:
        self._database.execute("DELETE FROM pairing_codes")

    def admit(self, key: bytes, name: str, secret: bytes) -> Device | None:
        """Return the device with this key, pinning it first if it brings the open code."""
        now = time.time()
        with self._database.transaction():
            spend = "DELETE FROM pairing_codes WHERE digest = ? AND expires > ?"
            if self._database.execute(spend, [_digest(secret), now]) and not self.device(key):
                name = _free_name(name, {device.name for device in self.devices()})
                self._database.execute(
                    "INSERT INTO devices VALUES (?, ?, ?, ?)", [key, name, now, now]
                )
            self._database.execute("UPDATE devices SET seen = ? WHERE key = ?", [now, key])
            return self.device(key)

    def device(self, key: bytes) -> Device | None:
        return next((device for device in self.devices() if device.key == key), None)

    def devices(self) -> list[Device]:
        return [
            Device(*row) for row in self._database.query("SELECT * FROM devices ORDER BY paired")
        ]

    def revoke(self, name: str) -> bool:
        """Unpin a device, and withdraw the open code, which the device may have seen."""
        with self._database.transaction():
            if revoked := self._database.execute("DELETE FROM devices WHERE name = ?", [name]):
                self.withdraw()
        return bool(revoked)

    def pin(self, name: str, address: Address) -> Machine:
        """Pin a machine. A name is never taken from the key that has it."""
        with self._database.transaction():
            names = {machine.address.key: machine.name for machine in self.machines()}
            name = names.get(address.key) or _free_name(name, set(names.values()))
            values = (address.key, name, address.relay, address.room)
            self._database.execute("INSERT OR REPLACE INTO machines VALUES (?, ?, ?, ?)", values)
        return Machine(name, address)

    def machines(self) -> list[Machine]:
        rows = self._database.query("SELECT * FROM machines ORDER BY name")
        return [Machine(name, Address(relay, room, key)) for key, name, relay, room in rows]

    def forget(self, name: str) -> bool:
        return self._database.execute("DELETE FROM machines WHERE name = ?", [name]) == 1


def _digest(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def _free_name(wanted: str, taken: set[str]) -> str:
    """Return a plain name that is not taken.

    The other side chooses the name, and it is printed in commands that the person will paste.
    """
    name = re.sub(r"[^\w.]+", "-", wanted[:40]).strip("-.") or "unnamed"
    numbered = (f"{name}-{number}" for number in itertools.count(2))
    return next(
        candidate for candidate in itertools.chain([name], numbered) if candidate not in taken
    )
