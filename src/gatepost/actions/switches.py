"""Whether the gates are in force.

The switches are plain files, so that they work when the ledger or the daemon fails.
"""

import os
import time
from enum import StrEnum

from gatepost.core.files import replace_file
from gatepost.system.places import Places


class Enforcement(StrEnum):
    """Whether decisions are applied, only logged, or not made at all."""

    ENFORCING = "enforcing"
    OBSERVING = "observing"
    OFF = "off"


class Switches:
    """Reads and sets the files behind `gatepost off` and `gatepost install --observe`."""

    def __init__(self, places: Places) -> None:
        self._off = places.state / "off"
        self._observe = places.state / "observe"
        self._installed = places.state / "installed"

    @property
    def enforcement(self) -> Enforcement:
        if self.off_until:
            return Enforcement.OFF
        return Enforcement.OBSERVING if self.observing else Enforcement.ENFORCING

    @property
    def off_until(self) -> int | None:
        # every call looks, and this is far cheaper than a failed read
        if not os.access(self._off, os.F_OK):
            return None
        try:
            until = int(self._off.read_bytes())
        except (OSError, ValueError):
            return None
        return until if until > time.time() else None

    @property
    def observing(self) -> bool:
        return os.access(self._observe, os.F_OK)

    def installed_before(self, time_stamp: float) -> bool:
        return self._installed.exists() and self._installed.stat().st_mtime <= time_stamp

    def switch_off(self, until: int) -> None:
        self._off.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        replace_file(self._off, str(until).encode())

    def install(self, *, observe: bool) -> None:
        self._installed.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._installed.touch()
        if observe:
            self._observe.touch()
        else:
            self._observe.unlink(missing_ok=True)
