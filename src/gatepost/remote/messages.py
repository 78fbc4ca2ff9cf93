"""What is said inside a channel.

The machine stamps its beats with its clock, and the device repeats the latest stamp in all that it
says. So the machine can tell how long a relay has kept a request back, though the two clocks need
not agree.
"""

from msgspec import Struct

from gatepost.core.error import Problem

BEAT_SECONDS = 2.0
STALE_SECONDS = 20.0

Headers = list[tuple[bytes, bytes]]


class _Message(Struct, frozen=True, tag=True):
    pass


class Hello(_Message, frozen=True):
    """A device's first message."""

    name: str
    secret: bytes  # of a pairing code, or empty
    watching: bool  # it stays, so asks should wait for it


class Welcome(_Message, frozen=True):
    """The machine's answer to a device that it admits."""

    name: str
    directory: str
    stamp: float


class Refusal(_Message, frozen=True):
    """The machine's last message to a device that is not paired."""

    problem: Problem


class Beat(_Message, frozen=True):
    """Shows that the link is alive, and carries the machine's clock."""

    stamp: float


class Request(_Message, frozen=True):
    """One HTTP request from the device."""

    id: int
    stamp: float
    method: str
    path: str
    query: bytes
    headers: Headers
    body: bytes


class Cancel(_Message, frozen=True):
    """Gives up a request, from either end."""

    id: int


class Head(_Message, frozen=True):
    """The status and headers of a response."""

    id: int
    status: int
    headers: Headers


class Body(_Message, frozen=True):
    """One piece of a response's body."""

    id: int
    data: bytes
    more: bool


Message = Hello | Welcome | Refusal | Beat | Request | Cancel | Head | Body
