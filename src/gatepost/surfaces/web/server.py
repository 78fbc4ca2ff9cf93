"""Running an application on a socket, beside whatever the main thread does."""

import asyncio
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from gatepost.core.error import GatepostError, Problem
from gatepost.surfaces.web.replies import refusal

_GRACE = 1  # seconds that a request is given to finish, once the server is stopping
_STOPPED = Problem(
    "server-stopped",
    "The server was stopped during this call, so look before you repeat it.",
    "gatepost status",
)


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        message = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise GatepostError("cannot-listen", message, "gatepost serve --port 0") from None
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be
    # acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class _Server(uvicorn.Server):
    """Uvicorn, made to end the requests that outlast it.

    Left to uvicorn, each would be a traceback here and a bare 500 for the client.
    """

    def __init__(self, app: ASGIApp) -> None:
        # No access log: a line of it could hold the token.
        config = uvicorn.Config(
            self._answer,
            interface="asgi3",
            log_level="error",
            access_log=False,
            server_header=False,
            ws="none",
            lifespan="off",
            timeout_graceful_shutdown=5 * _GRACE,
        )
        super().__init__(config)
        self._app = app
        self._limits: set[asyncio.Timeout] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        self.loop = asyncio.get_running_loop()
        await super().startup(sockets)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for limit in self._limits:
            limit.reschedule(self.loop.time() + _GRACE)
        await super().shutdown(sockets)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit = asyncio.timeout(None)
        begun = False

        async def noting(message: Message) -> None:
            nonlocal begun
            begun = True
            await send(message)

        try:
            async with limit:
                self._limits.add(limit)
                await self._app(scope, receive, noting)
        except TimeoutError:
            if not limit.expired():
                raise
            if begun:
                await send({"type": "http.response.body"})
            else:
                await refusal(503, _STOPPED)(scope, receive, send)
        finally:
            self._limits.discard(limit)


@contextmanager
def serving(
    app: ASGIApp, listener: socket.socket, closing: threading.Event
) -> Iterator[asyncio.AbstractEventLoop]:
    """Serve an application in a thread during the block. Yields the event loop that it runs in."""
    server = _Server(app)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        while not server.started:
            if not thread.is_alive():
                raise GatepostError("cannot-listen", "The server did not start.", "gatepost doctor")
            time.sleep(0.01)
        yield server.loop
    finally:
        closing.set()
        server.should_exit = True
        thread.join()
