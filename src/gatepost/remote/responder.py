"""One admitted device: its requests go to the console's application, in this process."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

from starlette.types import ASGIApp, Scope
from starlette.types import Message as Event

from gatepost.core.error import Problem
from gatepost.remote.channel import Channel, Dropped
from gatepost.remote.messages import (
    BEAT_SECONDS,
    STALE_SECONDS,
    Beat,
    Body,
    Cancel,
    Head,
    Refusal,
    Request,
)
from gatepost.remote.pairings import Pairings
from gatepost.system.diagnosis import diagnose

MOST_REQUESTS = 128
NOT_PAIRED = Problem(
    "not-paired",
    "The machine does not know this device, or has revoked it. Run `gatepost remote` there "
    "for a code.",
    "gatepost remote connect CODE",
)
_PIECE = 256 * 1024


class DeviceResponder:
    """Answers one admitted device's requests."""

    def __init__(
        self,
        channel: Channel,
        application: ASGIApp,
        pairings: Pairings,
        tell: Callable[[str], None],
    ) -> None:
        self._channel = channel
        self._application = application
        self._pairings = pairings
        self._tell = tell
        self._requests: dict[int, asyncio.Task[None]] = {}

    async def serve(self) -> None:
        """Answer requests until the device is revoked, or the link drops."""
        duties = [asyncio.create_task(self._beat()), asyncio.create_task(self._listen())]
        try:
            await asyncio.wait(duties, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (*duties, *self._requests.values()):
                task.cancel()
        for outcome in await asyncio.gather(*duties, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome
        await self._channel.send(Refusal(NOT_PAIRED))

    def _is_paired(self) -> bool:
        return self._pairings.device(self._channel.peer) is not None

    async def _beat(self) -> None:
        """Send beats while the device is paired.

        Pairing is checked here too, or a revoked device that only listened would keep its streams.
        """
        await asyncio.sleep(BEAT_SECONDS)
        while self._is_paired():
            await self._channel.send(Beat(time.time()))
            await asyncio.sleep(BEAT_SECONDS)

    async def _listen(self) -> None:
        while await self._hear():
            pass

    async def _hear(self) -> bool:
        async with asyncio.timeout(STALE_SECONDS):
            message = await self._channel.receive()
        if not self._is_paired():
            return False
        match message:
            case Beat(stamp=stamp) | Request(stamp=stamp) if time.time() - stamp > STALE_SECONDS:
                raise Dropped("a frame came too late to be acted on")
            case Request(id=id) if id not in self._requests and len(self._requests) < MOST_REQUESTS:
                self._requests[id] = asyncio.create_task(self._answer(message))
                self._requests[id].add_done_callback(lambda _: self._requests.pop(id))
            case Cancel(id=id):
                if task := self._requests.get(id):
                    task.cancel()
            case Beat():
                pass
            case _:
                raise Dropped("the device spoke out of turn, or asked too much at once")
        return True

    async def _answer(self, request: Request) -> None:
        unread: asyncio.Queue[Event] = asyncio.Queue()
        unread.put_nowait({"type": "http.request", "body": request.body})
        finished = False

        async def send(event: Event) -> None:
            nonlocal finished
            if event["type"] == "http.response.start":
                await self._channel.send(
                    Head(request.id, event["status"], list(event.get("headers", ())))
                )
                return
            data = bytes(event.get("body", b""))
            more = event.get("more_body", False)
            for start in range(0, len(data) or 1, _PIECE):
                piece = data[start : start + _PIECE]
                await self._channel.send(
                    Body(request.id, piece, more or start + _PIECE < len(data))
                )
            finished = not more

        try:
            await self._application(_scope(request), unread.get, send)
        except Dropped:
            return
        except Exception as error:  # a fault in one page is that page's alone
            problem, _ = diagnose(error)
            self._tell(f"{request.path} failed: {problem.message}")
        if not finished:
            with suppress(Dropped):
                await self._channel.send(Cancel(request.id))


def _scope(request: Request) -> Scope:
    return {
        "type": "http",
        "asgi": {"version": "3.0"},
        "http_version": "1.1",
        "scheme": "http",
        "method": request.method,
        "path": request.path,
        "root_path": "",
        "query_string": request.query,
        "headers": request.headers,
    }
