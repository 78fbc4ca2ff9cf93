"""How one machine is found and recognised, and the code that tells a device so."""

import base64
import hashlib
import re

from msgspec import Struct

from gatepost.core.error import Exit, GatepostError

ROOM_BYTES = 12
KEY_BYTES = 32
SECRET_BYTES = 16
_PREFIX = "gp1"
_CODE = re.compile(rf"{_PREFIX}([a-z2-7]{{96}})@(.+)", re.IGNORECASE | re.ASCII)
_MIDDLE = re.compile("[a-z2-7]{20}", re.IGNORECASE | re.ASCII)
_RELAY = re.compile(
    r"(?:(ws|http)(s?)://)?((?:[\w.-]+|\[[\da-f:]+])(?::(\d{1,5}))?(?:/[\w./~-]*)?)",
    re.I | re.ASCII,
)


class Address(Struct, frozen=True):
    """Where a machine is found, and the key by which it is recognised."""

    relay: str
    room: bytes  # where at the relay the machine listens
    key: bytes  # the machine's public key


class Code(Struct, frozen=True):
    """A machine's address, with the secret that pairs one device."""

    address: Address
    secret: bytes

    def __str__(self) -> str:
        packed = base64.b32encode(self.address.room + self.address.key + self.secret)
        return f"{_PREFIX}{packed.decode().lower()}@{self.address.relay}"

    @staticmethod
    def resembles(text: str) -> bool:
        """Whether the text looks like a code's start, its end, or a piece of its middle."""
        return text.strip().lower().startswith(_PREFIX) or "@" in text or bool(_MIDDLE.search(text))

    @classmethod
    def parse(cls, text: str) -> "Code":
        """Read a code, which a terminal may have wrapped over several lines."""
        if not (match := _CODE.fullmatch("".join(text.split()))):
            message = (
                "That is not a whole pairing code. Copy all of it, or make a new one on the "
                "other machine."
            )
            raise GatepostError("bad-code", message, "gatepost remote connect CODE", Exit.USAGE)
        packed = base64.b32decode(match[1].upper())
        address = Address(
            relay_address(match[2]), packed[:ROOM_BYTES], packed[ROOM_BYTES:-SECRET_BYTES]
        )
        return cls(address, packed[-SECRET_BYTES:])


def relay_address(text: str) -> str:
    """Return a relay's address as a WebSocket URL. With no scheme given, it uses TLS."""
    match = _RELAY.fullmatch(text.strip())
    if not match or int(match[4] or 0) > 65535:
        message = (
            f"`{text[:200]}` is not the address of a relay, which looks like "
            "wss://relay.example.com."
        )
        raise GatepostError("bad-relay", message, "gatepost relay --help", Exit.USAGE)
    return f"{'ws' if match[1] and not match[2] else 'wss'}://{match[3].rstrip('/')}"


def room_of(claim: bytes) -> bytes:
    """Return the room that a claim opens at a relay.

    A relay gives a room to whoever knows the claim, and so needs to remember nobody.
    """
    return hashlib.sha256(claim).digest()[:ROOM_BYTES]


def fingerprint(key: bytes) -> str:
    return hashlib.sha256(key).digest()[:8].hex("-", 2)
