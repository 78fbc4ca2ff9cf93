"""The machine's end, which listens on no port.

It dials the relay, and dials again for each device that calls.
"""

import asyncio
import re
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from starlette.types import ASGIApp

from gatepost.actions.asking.devices import Devices
from gatepost.core.error import GatepostError, Problem
from gatepost.remote.channel import Channel, Dropped, Redialling, dial
from gatepost.remote.control import Link, RemoteControl
from gatepost.remote.messages import STALE_SECONDS, Hello, Refusal, Welcome
from gatepost.remote.pairing import fingerprint, room_of
from gatepost.remote.pairings import Pairings
from gatepost.remote.relay import MOST_CALLS
from gatepost.remote.responder import NOT_PAIRED, DeviceResponder
from gatepost.remote.signals import run_until_signalled
from gatepost.system.locks import Lock

_CALL = re.compile(r"[0-9a-f]{24}")
_LONGEST_HELLO = 1024
_SPENT = Problem(
    "code-spent",
    "That code has been used, has expired or was replaced. Run `gatepost remote` on the "
    "machine for another.",
    "gatepost remote connect CODE",
)


def keep_link(
    control: RemoteControl,
    link: Link,
    build_console: Callable[[threading.Event], ASGIApp],
    *,
    ready: Callable[[], None],
    tell: Callable[[str], None],
) -> None:
    """Answer devices until SIGTERM or SIGINT. The console's event is set when the link closes."""
    closing = threading.Event()

    async def keep(pairings: Pairings) -> None:
        try:
            listener = Listener(control, link, pairings, build_console(closing), tell)
            await listener.listen(ready)
        finally:
            closing.set()

    with control.keeping(link), Pairings(control.places) as pairings:
        run_until_signalled(keep(pairings))


class Listener:
    """Waits at the relay for devices, and admits those that are paired."""

    def __init__(
        self,
        control: RemoteControl,
        link: Link,
        pairings: Pairings,
        console: ASGIApp,
        tell: Callable[[str], None],
    ) -> None:
        self._link = link
        self._pairings = pairings
        self._console = console
        self._tell = tell
        self._identity = control.identity("machine")
        self._presence = Lock(Devices(control.places).lock_file)
        self._watchers = 0
        self._calls: set[asyncio.Task[None]] = set()

    async def listen(self, ready: Callable[[], None]) -> None:
        """Answer calls for good.

        A relay that is not there at first is an error. Afterwards it is waited for.
        """
        claim = self._identity.claim
        redialling = Redialling("relay", self._tell)
        while True:
            try:
                async with dial(self._link.relay, "listen", room_of(claim).hex(), claim) as line:
                    await asyncio.wait_for(line.recv(), STALE_SECONDS)
                    redialling.connected(first=ready)
                    while True:
                        self._ring(await line.recv())
            except Dropped as cause:
                if not redialling.reached:
                    message = f"Remote control through {self._link.relay} did not start: {cause}."
                    raise GatepostError(
                        "relay-unreachable", message, "gatepost relay --help"
                    ) from cause
                await redialling.pause(cause)

    def _ring(self, call: str | bytes) -> None:
        if isinstance(call, str) and _CALL.fullmatch(call) and len(self._calls) < MOST_CALLS:
            task = asyncio.create_task(self._answer(call))
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)

    async def _answer(self, call: str) -> None:
        try:
            async with dial(self._link.relay, "answer", call) as line:
                async with asyncio.timeout(STALE_SECONDS):
                    channel = await Channel.respond(line, self._identity.private)
                    hello = await channel.receive(_LONGEST_HELLO)
                if isinstance(hello, Hello):
                    await self._admit(channel, hello)
        except Dropped:
            pass  # anyone who knows the room can call, so this is no news
        except GatepostError as error:
            self._tell(error.problem.message)

    async def _admit(self, channel: Channel, hello: Hello) -> None:
        known = self._pairings.device(channel.peer)
        if not (device := self._pairings.admit(channel.peer, hello.name, hello.secret)):
            await channel.send(Refusal(_SPENT if hello.secret else NOT_PAIRED))
            return
        if not known:
            self._tell(f"Paired with {device.name} ({fingerprint(device.key)}).")
        with self._watched_by(device.name) if hello.watching else nullcontext():
            await channel.send(Welcome(socket.gethostname(), self._link.directory, time.time()))
            await DeviceResponder(channel, self._console, self._pairings, self._tell).serve()

    @contextmanager
    def _watched_by(self, name: str) -> Iterator[None]:
        self._watchers += 1
        self._presence.acquire(wait=True)
        try:
            self._tell(f"{name} is connected.")
            yield
        finally:
            self._watchers -= 1
            if not self._watchers:
                self._presence.release()
            self._tell(f"{name} has left.")
