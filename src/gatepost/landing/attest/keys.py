"""Ed25519 keys: this machine's, and the list of those that a repository trusts, in OpenSSH's notation."""

import base64
import hashlib
import os
import re
import shlex
import threading
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.core.text import printable
from gatepost.project.clone import Clone
from gatepost.system.places import Places

KEYS_FILE = ".gatepost/keys"
KEYS_HEADER = (
    "# The keys whose statements `gatepost audit` trusts. Add one with `gatepost key add`.\n"
)
_WIRE_PREFIX = b"\0\0\0\x0bssh-ed25519\0\0\0\x20"
_LINE = r"(?:ssh-ed25519\s++)?(AAAAC3NzaC1lZDI1NTE5AAAAI[A-P][A-Za-z0-9+/]{42})(?:\s++(.*))?"


class PublicKey(Struct, frozen=True):
    """A key that can verify statements."""

    raw: bytes
    comment: str = ""

    @classmethod
    def parse(cls, line: str) -> "PublicKey | None":
        match = re.fullmatch(_LINE, line.strip())
        if match is None:
            return None
        return cls(base64.b64decode(match[1]).removeprefix(_WIRE_PREFIX), match[2] or "")

    @classmethod
    def given(cls, line: str) -> "PublicKey":
        """Parse a key that the user typed."""
        key = cls.parse(line)
        if key is None:
            message = (
                "That is not a public key. Give the line that `gatepost key` prints, in quotes: "
                "ssh-ed25519 AAAA…"
            )
            raise GatepostError("bad-key", message, "gatepost key", Exit.USAGE)
        return key

    @property
    def id(self) -> str:
        return _fingerprint(self.raw)

    @property
    def line(self) -> str:
        encoded = base64.b64encode(_WIRE_PREFIX + self.raw).decode()
        return " ".join(["ssh-ed25519", encoded, *self.comment.split()])

    def signed(self, message: bytes, signature: bytes) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

        try:
            Ed25519PublicKey.from_public_bytes(self.raw).verify(signature, message)
        except InvalidSignature:
            return False
        return True


@lru_cache
def _fingerprint(raw: bytes) -> str:
    hashed = hashlib.sha256(_WIRE_PREFIX + raw).digest()
    return "SHA256:" + base64.b64encode(hashed).decode().rstrip("=")


def listed_keys(content: bytes) -> dict[str, PublicKey]:
    """Return a list's keys by their ids. A line that is no key is passed over."""
    keys = map(PublicKey.parse, content.decode("utf-8-sig", errors="replace").splitlines())
    return {key.id: key for key in keys if key}


class SigningKey:
    """This machine's key, made when it is first needed."""

    def __init__(self, places: Places) -> None:
        from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

        self.path = places.state / "signing.key"
        if not self.path.exists():
            _create(self.path, Ed25519PrivateKey.generate().private_bytes_raw())
        try:
            self._key = Ed25519PrivateKey.from_private_bytes(
                bytes.fromhex(self.path.read_text("utf-8-sig"))
            )
        except ValueError:
            message = (
                f"The signing key in {self.path} is damaged. Restore it, or set it aside to get "
                "a new one."
            )
            raise GatepostError(
                "bad-key", message, shlex.join(["mv", str(self.path), f"{self.path}.damaged"])
            ) from None
        self.public = PublicKey(self._key.public_key().public_bytes_raw())

    def sign(self, message: bytes) -> bytes:
        return self._key.sign(message)


def machine_key(clone: Clone) -> PublicKey:
    """This machine's public key, labelled as its user's commits are."""
    return PublicKey(
        SigningKey(clone.places).public.raw, printable(clone.settings.get("user.email", ""))
    )


def _create(path: Path, seed: bytes) -> None:
    draft = path.with_name(f"{path.name}.{os.getpid()}.{threading.get_ident()}")
    replace_file(draft, seed.hex().encode() + b"\n", 0o600)
    # Unlike a rename, a link never replaces the key that another process has just made and used.
    with suppress(FileExistsError):
        os.link(draft, path)
    draft.unlink()
