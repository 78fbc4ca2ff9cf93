"""The relay.

It joins a device's connection to one from the machine, and understands nothing that passes.
"""

import asyncio
import logging
import re
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http import HTTPStatus

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from gatepost.core.error import GatepostError
from gatepost.remote.pairing import room_of
from gatepost.remote.signals import run_until_signalled

FRAME = 65535  # the longest message that Noise has
MOST_ROOMS = 10_000
MOST_CALLS = 32  # in one room
_RING_SECONDS = 20
_PATH = re.compile(r".*/v1/(listen|call|answer)/([0-9a-f]{24})")
_CLAIM = re.compile(r"Bearer ([0-9a-f]{64})")


@dataclass
class _Room:
    machine: ServerConnection
    calls: set[str] = field(default_factory=set)


class Relay:
    """Joins each device's connection to one from its machine, and passes frames between them."""

    def __init__(self) -> None:
        self._rooms: dict[str, _Room] = {}
        self._ringing: dict[str, asyncio.Future[ServerConnection]] = {}

    async def start(self, host: str, port: int) -> Server:
        return await serve(
            self._serve,
            host,
            port,
            process_request=self._screen,
            origins=[None],  # no web page has business here
            compression=None,
            max_size=FRAME,
            max_queue=4,
            server_header=None,
        )

    def _screen(self, connection: ServerConnection, request: Request) -> Response | None:
        if request.path == "/":
            return connection.respond(HTTPStatus.OK, "This is a Gatepost relay.\n")
        refusal = self._refusal(request)
        return connection.respond(refusal, f"{refusal.phrase}\n") if refusal else None

    def _refusal(self, request: Request) -> HTTPStatus | None:
        if not (path := _PATH.fullmatch(request.path)):
            return HTTPStatus.BAD_REQUEST
        verb, name = path.groups()
        if verb == "answer":
            return None if name in self._ringing else HTTPStatus.GONE
        room = self._rooms.get(name)
        if verb == "call":
            return (
                HTTPStatus.GONE
                if not room
                else HTTPStatus.TOO_MANY_REQUESTS
                if _is_full(room)
                else None
            )
        claim = _CLAIM.fullmatch(", ".join(request.headers.get_all("Authorization")))
        if not claim or room_of(bytes.fromhex(claim[1])).hex() != name:
            return HTTPStatus.FORBIDDEN
        return None if room or len(self._rooms) < MOST_ROOMS else HTTPStatus.TOO_MANY_REQUESTS

    async def _serve(self, connection: ServerConnection) -> None:
        assert connection.request
        *_, verb, name = connection.request.path.split("/")
        with suppress(ConnectionClosed, TimeoutError):
            await {"listen": self._listen, "call": self._call, "answer": self._answer}[verb](
                connection, name
            )

    async def _listen(self, machine: ServerConnection, name: str) -> None:
        """A machine that dials again takes over from its own dead connection."""
        room = self._rooms[name] = _Room(machine)
        try:
            await machine.send("")
            await machine.wait_closed()
        finally:
            if self._rooms.get(name) is room:
                del self._rooms[name]

    async def _call(self, device: ServerConnection, name: str) -> None:
        if not (room := self._rooms.get(name)) or _is_full(room):
            return
        call = secrets.token_hex(12)
        answered = self._ringing[call] = asyncio.get_running_loop().create_future()
        room.calls.add(call)
        try:
            async with asyncio.timeout(_RING_SECONDS):
                await room.machine.send(call)
                machine = await answered
            await asyncio.gather(_pass_on(device, machine), _pass_on(machine, device))
        finally:
            self._ringing.pop(call, None)
            room.calls.remove(call)

    async def _answer(self, machine: ServerConnection, call: str) -> None:
        if (answered := self._ringing.pop(call, None)) and not answered.done():
            answered.set_result(machine)
            await machine.wait_closed()


def _is_full(room: _Room) -> bool:
    return len(room.calls) >= MOST_CALLS


async def _pass_on(source: ServerConnection, sink: ServerConnection) -> None:
    with suppress(ConnectionClosed):
        async for frame in source:
            await sink.send(frame)
    await sink.close()


def run_relay(host: str, port: int, announce: Callable[[str], None]) -> None:
    """Run a relay until SIGINT or SIGTERM. `announce` is given its address once it listens."""

    async def serve() -> None:
        try:
            server = await Relay().start(host, port)
        except (OSError, UnicodeError) as error:
            message = f"Cannot listen on {host}, port {port}: {error}."
            raise GatepostError("cannot-listen", message, "gatepost relay --port 0") from None
        async with server:
            taken = next(iter(server.sockets)).getsockname()[1]
            name = f"[{host}]" if ":" in host else host
            announce(f"ws://{name}:{taken}")
            await asyncio.Future()

    # The library would log every stranger who knocks.
    logging.getLogger("websockets").setLevel(logging.CRITICAL)
    run_until_signalled(serve())
