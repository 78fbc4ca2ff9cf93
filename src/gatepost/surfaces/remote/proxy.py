"""What `remote connect` keeps open: a connection that is made again when it drops, as an ASGI application."""

import asyncio
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from gatepost.core.error import Problem
from gatepost.core.pairing import Address
from gatepost.surfaces.remote.channel import Dropped, Redialling
from gatepost.surfaces.remote.device import DeviceConnection, connected, unreachable
from gatepost.surfaces.remote.messages import Headers, Hello, Welcome
from gatepost.surfaces.web.access import KEY, AccessControl
from gatepost.surfaces.web.credentials import Credentials
from gatepost.surfaces.web.replies import refusal
from gatepost.surfaces.web.server import serving

# This side's credentials are its own, and the machine sets none here.
_PRIVATE = (b"authorization", b"cookie", b"set-cookie", KEY.lower().encode())
_EVENTS = b"text/event-stream"


class Proxy:
    def __init__(self, address: Address, private: bytes, hello: Hello) -> None:
        self._address = address
        self._private = private
        self._hello = hello
        self._connection: DeviceConnection | None = None

    def open(
        self,
        listener: socket.socket,
        token: str,
        opened: Callable[[Welcome], None],
        tell: Callable[[str], None],
    ) -> None:
        """Serves the machine's console here, until Ctrl-C."""
        guarded = AccessControl(self, Credentials(token))
        with suppress(KeyboardInterrupt), serving(guarded, listener, threading.Event()) as loop:
            keeping = asyncio.run_coroutine_threadsafe(self._keep(opened, tell), loop)
            try:
                keeping.result()
            finally:
                keeping.cancel()

    async def _keep(self, opened: Callable[[Welcome], None], tell: Callable[[str], None]) -> None:
        """Ends only with an error: the first connection failed, or the machine has refused this device."""
        redialling = Redialling("link", tell)
        while True:
            try:
                async with connected(self._address, self._private, self._hello) as connection:
                    self._connection, self._hello = connection, replace(self._hello, secret=b"")
                    redialling.connected(first=partial(opened, connection.welcome))
                    raise await connection.ending
            except Dropped as cause:
                self._connection = None
                if not redialling.reached:
                    raise unreachable(self._address, cause, "gatepost remote devices") from cause
                await redialling.pause(cause)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        passing = asyncio.create_task(self._pass_on(request, await request.body(), send))
        hung_up = asyncio.ensure_future(receive())
        try:
            await asyncio.wait([passing, hung_up], return_when=asyncio.FIRST_COMPLETED)
        finally:
            passing.cancel()
            hung_up.cancel()

    async def _pass_on(self, request: Request, body: bytes, send: Send) -> None:
        scope = request.scope
        connection = self._connection
        head = None
        with suppress(Dropped):
            if connection:
                asked = (
                    request.method,
                    scope["path"],
                    scope["query_string"],
                    _public(scope["headers"]),
                    body,
                )
                async with connection.request(*asked) as response:
                    head = await response.head()
                    await send(
                        {
                            "type": "http.response.start",
                            "status": head.status,
                            "headers": _public(head.headers),
                        }
                    )
                    async for piece in response.body():
                        await send({"type": "http.response.body", "body": piece, "more_body": True})
                await send({"type": "http.response.body"})
                return
        if head is None:
            await _down(request, sent=bool(connection))(scope, request.receive, send)
        elif any(
            name == b"content-type" and value.startswith(_EVENTS) for name, value in head.headers
        ):
            await send({"type": "http.response.body"})


def _public(headers: Headers) -> Headers:
    return [(name, value) for name, value in headers if name.lower() not in _PRIVATE]


def _down(request: Request, *, sent: bool) -> Response:
    if _EVENTS.decode() in request.headers.get("accept", ""):
        # A browser gives up for good on an event stream that answers with an error.
        return Response("retry: 1000\n\n", media_type=_EVENTS.decode())
    fate = (
        "This may or may not have been done, so look before you repeat it."
        if sent
        else "This was not sent."
    )
    return refusal(
        503,
        Problem("link-down", f"The link to the machine is down. {fate}", "gatepost remote devices"),
    )
