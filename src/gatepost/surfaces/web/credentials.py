"""The operator's token, and the lesser credentials that follow from it."""

import hmac
import secrets
from enum import Enum
from pathlib import Path

from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.system.locks import locked
from gatepost.system.places import Places


class Use(Enum):
    AGENT = "agent"  # an agent's tools over MCP
    METRICS = "metrics"
    # reading the console. A browser sends a cookie to every port of a host, so acting takes also
    COOKIE = "cookie"
    KEY = "key"  # this, which only the console's own origin can read


class Credentials:
    def __init__(self, token: str) -> None:
        self.token = token

    @classmethod
    def stored(cls, places: Places, *, renew: bool = False) -> "Credentials":
        """It is kept in the state folder, which the action gate and confinement both close to agents."""
        file = places.state / "operator.token"
        places.state.mkdir(parents=True, exist_ok=True, mode=0o700)
        with locked(file.with_suffix(".lock")):
            if renew or not (token := _read(file)):
                token = secrets.token_urlsafe(32)
                replace_file(file, f"{token}\n".encode(), 0o600)
        return cls(token)

    def to(self, use: Use) -> str:
        return hmac.new(self.token.encode(), use.value.encode(), "sha256").hexdigest()[:40]

    def accepts(self, given: str, use: Use | None = None) -> bool:
        return hmac.compare_digest(given.encode(), (self.to(use) if use else self.token).encode())


def _read(file: Path) -> str:
    token = file.read_text("utf-8-sig", "replace").strip() if file.exists() else ""
    if not (token.isascii() and token.isprintable()):
        message = f"{file} holds no token: that is one line of ASCII."
        raise GatepostError("bad-token", message, "gatepost serve --new-token", Exit.USAGE)
    return token
