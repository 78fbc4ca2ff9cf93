"""Running an application on a socket, beside whatever the main thread does."""

import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from gatepost.core.error import GatepostError

_GRACE = 2


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        message = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise GatepostError("cannot-listen", message, "gatepost serve --port 0") from None
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@contextmanager
def serving(app: ASGIApp, listener: socket.socket, closing: threading.Event) -> Iterator[None]:
    # No access log: a line of it could hold the token.
    config = uvicorn.Config(
        app, log_level="error", access_log=False, server_header=False, ws="none", timeout_graceful_shutdown=_GRACE
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
    thread.start()
    try:
        while not server.started:
            if not thread.is_alive():
                raise GatepostError("cannot-listen", "The server did not start.", "gatepost doctor")
            time.sleep(0.01)
        yield
    finally:
        closing.set()
        server.should_exit = True
        thread.join()
