"""The files through which the gate and the person's other devices notice each other."""

import os
from pathlib import Path

from gatepost.core.files import replace_file
from gatepost.system.locks import is_held
from gatepost.system.places import Places


class Devices:
    """Tells whether a device of the person's is connected, and wakes sessions that have news."""

    def __init__(self, places: Places) -> None:
        # the link holds it while a device is connected
        self.lock_file: Path = places.state / "remote/watched.lock"
        # changes when there is news for some session
        self.wake_file: Path = places.state / "remote/bell"

    @property
    def connected(self) -> bool:
        return is_held(self.lock_file)

    def ring(self) -> None:
        replace_file(self.wake_file, os.urandom(8).hex().encode(), 0o600)
