"""What `remote connect` keeps open: a connection that is made again when it drops."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from msgspec.structs import replace
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from gatepost.core.error import Problem
from gatepost.remote.channel import Dropped, Redialling
from gatepost.remote.device import DeviceConnection, connected, unreachable
from gatepost.remote.messages import Headers, Hello, Welcome
from gatepost.remote.pairing import Address

# This side's credentials are its own, and the machine sets none here.
_CREDENTIALS = (b"authorization", b"cookie", b"set-cookie")
_EVENTS = b"text/event-stream"


class Proxy:
    """An ASGI application that passes each request on to a paired machine."""

    def __init__(
        self,
        address: Address,
        private: bytes,
        hello: Hello,
        *,
        key_header: str,
        refusal: Callable[[int, Problem], Response],
    ) -> None:
        self._private_headers = (*_CREDENTIALS, key_header.lower().encode())
        self._refusal = refusal
        self._address = address
        self._private = private
        self._hello = hello
        self._connection: DeviceConnection | None = None

    def stay_connected(
        self,
        loop: asyncio.AbstractEventLoop,
        opened: Callable[[Welcome], None],
        tell: Callable[[str], None],
    ) -> None:
        """Keep the connection on the server's loop, and block until it fails for good."""
        keeping = asyncio.run_coroutine_threadsafe(self._keep(opened, tell), loop)
        try:
            keeping.result()
        finally:
            keeping.cancel()

    async def _keep(self, opened: Callable[[Welcome], None], tell: Callable[[str], None]) -> None:
        """Connect again and again.

        This ends only with an error: the first connection failed, or the machine refused this
        device.
        """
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
                    self._public(scope["headers"]),
                    body,
                )
                async with connection.request(*asked) as response:
                    head = await response.head()
                    await send(
                        {
                            "type": "http.response.start",
                            "status": head.status,
                            "headers": self._public(head.headers),
                        }
                    )
                    async for piece in response.body():
                        await send({"type": "http.response.body", "body": piece, "more_body": True})
                await send({"type": "http.response.body"})
                return
        if head is None:
            await self._down(request, sent=bool(connection))(scope, request.receive, send)
        elif any(
            name == b"content-type" and value.startswith(_EVENTS) for name, value in head.headers
        ):
            await send({"type": "http.response.body"})

    def _public(self, headers: Headers) -> Headers:
        hidden = self._private_headers
        return [(name, value) for name, value in headers if name.lower() not in hidden]

    def _down(self, request: Request, *, sent: bool) -> Response:
        """Return the answer to a request while the link is down."""
        if _EVENTS.decode() in request.headers.get("accept", ""):
            # A browser gives up for good on an event stream that answers with an error.
            return Response("retry: 1000\n\n", media_type=_EVENTS.decode())
        outcome = "This was not sent."
        if sent:
            outcome = "This may or may not have been done, so look before you repeat it."
        message = f"The link to the machine is down. {outcome}"
        return self._refusal(503, Problem("link-down", message, "gatepost remote devices"))
