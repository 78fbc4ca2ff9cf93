"""Answers the connections of one run, and records what it refused.

A run with a network of its own cannot be connected to from here. So its launcher opens the
listening sockets in there, and hands them over. No process of ours has to stay inside.
"""

import os
import selectors
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import partial
from io import BufferedIOBase
from pathlib import Path

from gatepost.confinement.network import proxy, upstream
from gatepost.confinement.network.destinations import Destinations, Permission, as_entry
from gatepost.confinement.rules import Address, Network

# On a run's own loopback. It lies above the ports that Linux hands out.
PROXY_ADDRESS = ("127.0.0.1", 61128)
_MOST_SOCKETS = 253  # in one message, by the kernel's limit
_MOST_LAUNCHES = 8  # git launches a filter for each file, and only the last few still run
_MOST_RECORDED = 100


class Gateway:
    """The way out of one run's network."""

    def __init__(self, destinations: Destinations, way_out: upstream.Upstream) -> None:
        self._destinations = destinations
        self._forwarded = destinations.forwarded()
        self._upstream = way_out
        self._launches: deque[list[socket.socket]] = deque()
        self._connections: set[socket.socket] = set()
        self.refused: dict[Address, None] = {}  # in the order in which they were asked for

    def serving(self, folder: Path, *, own_loopback: bool) -> AbstractContextManager[Network]:
        """Answer the run's connections during a block. `folder` takes a socket."""
        if own_loopback:
            return self._on_own_loopback(folder)
        return self._on_shared_loopback()

    @contextmanager
    def _on_own_loopback(self, folder: Path) -> Iterator[Network]:
        with socket.socket(socket.AF_UNIX) as handover:
            # The whole path may be too long for a socket's address.
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                handover.bind(f"/proc/self/fd/{descriptor}/handover")
            finally:
                os.close(descriptor)
            handover.listen()
            with self._listening(handover, self._take_listeners):
                yield Network(PROXY_ADDRESS, tuple(self._forwarded), str(folder / "handover"))

    @contextmanager
    def _on_shared_loopback(self) -> Iterator[Network]:
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            self._listening(listener, self._accept),
        ):
            yield Network(listener.getsockname())

    @contextmanager
    def _listening(
        self, listener: socket.socket, handle: Callable[[socket.socket], None]
    ) -> Iterator[None]:
        stop, stopped = socket.socketpair()
        self._selector = selectors.DefaultSelector()
        self._selector.register(stopped, selectors.EVENT_READ)
        self._selector.register(listener, selectors.EVENT_READ, partial(handle, listener))
        thread = threading.Thread(target=self._serve, daemon=True)
        thread.start()
        with stop, stopped, self._selector:
            try:
                yield
            finally:
                stop.shutdown(socket.SHUT_RDWR)
                thread.join()
                while self._launches:
                    self._close_oldest_launch()
                for connection in list(self._connections):
                    _hang_up(connection)

    def _serve(self) -> None:
        while True:
            for key, _ in self._selector.select():
                if key.data is None:
                    return
                with suppress(OSError):  # the client has gone again
                    key.data()

    def _take_listeners(self, handover: socket.socket) -> None:
        with handover.accept()[0] as launcher:
            launcher.settimeout(30)
            _, descriptors, _, _ = socket.recv_fds(launcher, 1, _MOST_SOCKETS)
        listeners = [socket.socket(fileno=descriptor) for descriptor in descriptors]
        for listener in listeners:
            listener.set_inheritable(False)
            listener.setblocking(False)
            self._selector.register(listener, selectors.EVENT_READ, partial(self._accept, listener))
        self._launches.append(listeners)
        if len(self._launches) > _MOST_LAUNCHES:
            self._close_oldest_launch()

    def _close_oldest_launch(self) -> None:
        for listener in self._launches.popleft():
            self._selector.unregister(listener)
            listener.close()

    def _accept(self, listener: socket.socket) -> None:
        client, _ = listener.accept()
        client.setblocking(True)
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        target = self._forwarded.get(listener.getsockname()[:2])
        threading.Thread(target=self._converse, args=(client, target), daemon=True).start()

    def _converse(self, client: socket.socket, target: Address | None) -> None:
        with suppress(OSError), ExitStack() as stack:
            stack.enter_context(self._holding(client))
            stream = stack.enter_context(client.makefile("rb"))
            if target:
                server = stack.enter_context(self._holding(self._forward(*target)))
                _relay(client, server, partial(_send_all, stream, server))
            else:
                self._act_as_proxy(client, stream, stack)

    def _forward(self, host: str, port: int) -> socket.socket:
        """Connect for a client that uses no proxy, and would use none outside either."""
        return upstream.connect(host, port, None, public_only=False)

    def _act_as_proxy(
        self, client: socket.socket, stream: BufferedIOBase, stack: ExitStack
    ) -> None:
        try:
            request = proxy.read_request(stream)
        except ValueError:
            proxy.answer(client, "400 Bad Request", "this is no request for a proxy")
            return
        entry = as_entry(request.host, request.port)
        try:
            server = self._reach(request, stack)
        except OSError as error:
            proxy.answer(client, "502 Bad Gateway", f"{entry} cannot be reached: {error}")
            return
        if server is None:
            if len(self.refused) < _MOST_RECORDED:
                self.refused[request.host, request.port] = None
            proxy.answer(client, "403 Forbidden", f"{entry} is not in `[workspace] network`")
        elif request.is_tunnel:
            client.sendall(b"HTTP/1.1 200 Connection established\r\n\r\n")
            _relay(client, server, partial(_send_all, stream, server))
        else:
            _relay(client, server, partial(proxy.send_body, request, stream, server))

    def _reach(self, request: proxy.Request, stack: ExitStack) -> socket.socket | None:
        """Connect to the server that a request names. Returns None if that is not allowed."""
        host, port = request.host, request.port
        permission = self._destinations.permission(host, port)
        if permission is Permission.REFUSED:
            return None  # without looking the name up, which would itself send it somewhere
        theirs = self._upstream.proxy_for(host, port, tunnel=request.is_tunnel)
        public_only = permission is Permission.PUBLIC_ONLY
        try:
            server = upstream.connect(host, port, theirs, public_only=public_only)
        except upstream.NotPublic:
            return None
        stack.enter_context(self._holding(server))
        if not request.is_tunnel:
            proxy.send_head(request, server, theirs)
        elif theirs:
            proxy.open_tunnel(server, host, port, theirs)
        return server

    @contextmanager
    def _holding(self, connection: socket.socket) -> Iterator[socket.socket]:
        """Close a connection after the block, and hang up on it if the run ends first."""
        self._connections.add(connection)
        with connection:
            try:
                yield connection
            finally:
                self._connections.discard(connection)


def _relay(client: socket.socket, server: socket.socket, send: Callable[[], None]) -> None:
    """Pass on what the server says until it ends, while `send` passes on what the client says."""

    def sending() -> None:
        try:
            send()
        except (OSError, ValueError):
            with suppress(OSError):
                server.shutdown(socket.SHUT_WR)

    sender = threading.Thread(target=sending, daemon=True)
    sender.start()
    try:
        while piece := server.recv(proxy.PIECE_BYTES):
            client.sendall(piece)
        client.shutdown(socket.SHUT_WR)
    except OSError:
        _hang_up(client)
    sender.join()


def _send_all(stream: BufferedIOBase, server: socket.socket) -> None:
    while piece := stream.read1(proxy.PIECE_BYTES):
        server.sendall(piece)
    server.shutdown(socket.SHUT_WR)


def _hang_up(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
