"""What every request to one server shares."""

import threading
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct

from gatepost.app import App
from gatepost.operators.caller import OPERATOR


class Site(Struct, frozen=True):
    """Where the server was started."""

    cwd: Path
    env: Mapping[str, str]
    closing: threading.Event

    def app(self) -> App:
        """Return a new App, since one remembers the policy that it first read."""
        return App(self.cwd, self.env, caller=OPERATOR)
