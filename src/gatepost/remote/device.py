"""The device's end of one connection. A request is sent once, and never again after a drop."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from gatepost.core.error import GatepostError
from gatepost.remote.channel import Channel, Dropped, dial
from gatepost.remote.messages import (
    STALE_SECONDS,
    Beat,
    Body,
    Cancel,
    Head,
    Headers,
    Hello,
    Refusal,
    Request,
    Welcome,
)
from gatepost.remote.pairing import Address

_MOST_UNREAD = 1024  # pieces of one response


class Response:
    """The answer to one request, as its pieces arrive."""

    def __init__(self) -> None:
        self.pieces: asyncio.Queue[Head | Body | Dropped] = asyncio.Queue()

    async def head(self) -> Head:
        if isinstance(piece := await self.pieces.get(), Head):
            return piece
        raise _broken(piece)

    async def body(self) -> AsyncIterator[bytes]:
        while isinstance(piece := await self.pieces.get(), Body):
            yield piece.data
            if not piece.more:
                return
        raise _broken(piece)


def _broken(piece: object) -> Dropped:
    return piece if isinstance(piece, Dropped) else Dropped("the machine spoke out of turn")


class DeviceConnection:
    """A device's open channel to a machine, which carries many requests at once."""

    def __init__(self, channel: Channel, welcome: Welcome) -> None:
        self.welcome = welcome
        self._channel = channel
        self._stamp = welcome.stamp
        self._ids = itertools.count(1)
        self._responses: dict[int, Response] = {}
        self.ending = asyncio.create_task(self._read())

    @asynccontextmanager
    async def request(
        self, method: str, path: str, query: bytes, headers: Headers, body: bytes
    ) -> AsyncIterator[Response]:
        if self.ending.done():
            raise Dropped("the connection was closed")
        id = next(self._ids)
        response = self._responses[id] = Response()
        try:
            await self._channel.send(Request(id, self._stamp, method, path, query, headers, body))
            yield response
        finally:
            if self._responses.pop(id, None):
                with suppress(Dropped):
                    await self._channel.send(Cancel(id))

    async def _read(self) -> Dropped | GatepostError:
        """Returns why it ended."""
        cause: Dropped | GatepostError = Dropped("the machine fell silent")
        try:
            while True:
                async with asyncio.timeout(STALE_SECONDS):
                    await self._hear()
        except (Dropped, GatepostError) as error:
            cause = error
        except TimeoutError:
            pass
        finally:
            for response in self._responses.values():
                response.pieces.put_nowait(Dropped(str(cause).rstrip(".")))
        return cause

    async def _hear(self) -> None:
        match message := await self._channel.receive():
            case Beat():
                self._stamp = message.stamp
                await self._channel.send(message)
            case Refusal():
                raise _refused(message)
            case Head(id=id) | Body(id=id) | Cancel(id=id) if response := self._responses.get(id):
                if isinstance(message, Cancel) or response.pieces.qsize() > _MOST_UNREAD:
                    del self._responses[id]
                    response.pieces.put_nowait(Dropped("the answer broke off"))
                    await self._channel.send(Cancel(id))
                else:
                    response.pieces.put_nowait(message)
                    if isinstance(message, Body) and not message.more:
                        del self._responses[id]


def _refused(refusal: Refusal) -> GatepostError:
    return GatepostError(refusal.problem.code, refusal.problem.message, refusal.problem.next)


@asynccontextmanager
async def connected(
    address: Address, private: bytes, hello: Hello
) -> AsyncIterator[DeviceConnection]:
    """Raises Dropped for what another try may mend, and GatepostError when the machine itself says no."""
    async with dial(address.relay, "call", address.room.hex()) as line:
        async with asyncio.timeout(STALE_SECONDS):
            channel = await Channel.initiate(line, private, address.key)
            await channel.send(hello)
            greeting = await channel.receive()
        if not isinstance(greeting, Welcome):
            raise _refused(greeting) if isinstance(greeting, Refusal) else _broken(greeting)
        connection = DeviceConnection(channel, greeting)
        try:
            yield connection
        finally:
            connection.ending.cancel()


def unreachable(address: Address, cause: Dropped, next: str) -> GatepostError:
    return GatepostError("link-down", f"No link through {address.relay}: {cause}.", next)
