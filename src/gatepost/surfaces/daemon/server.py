"""The socket and the daemon's life: a thread for each decision, and leaving without dropping one."""

import fcntl
import os
import select
import signal
import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

from gatepost import hook
from gatepost.app.session import sessions
from gatepost.core.error import GatepostError
from gatepost.core.origin import VARIABLES
from gatepost.hosts.daemon import folder
from gatepost.hosts.installation import reseed
from gatepost.hosts.registry import HOSTS
from gatepost.places import Places
from gatepost.surfaces.daemon.desk import Desk

IDLE = 30 * 60
BEAT = 1.0
LOOK = 5.0
THREADS = 256
LOG_LIMIT = 1024 * 1024
ADDRESS = "socket"


def serve(lock: int, client: str) -> None:
    """`client` is the hook.py that started it."""
    env = {name: value for name, value in os.environ.items() if name not in VARIABLES}
    os.chdir(folder(Places.of(env)))
    os.chmod(".", 0o700)
    with suppress(GatepostError, OSError):  # each upgrade starts a new daemon, and the gate matters more than this
        reseed(HOSTS.values(), env)
    with closing(sessions(env)) as gates:
        server = Server(Desk(gates, env, client))
        signal.signal(signal.SIGTERM, lambda *_: server.desk.leaving.set())
        server.listen()
        fcntl.flock(lock, fcntl.LOCK_UN)
        server.finish()


class Server:
    """Listens in the current directory."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._threads = ThreadPoolExecutor(THREADS)
        self._waiting: dict[socket.socket, bool] = {}  # true until its answer begins
        self._guard = threading.Lock()
        self._active = self._beaten = self._looked = time.monotonic()
        self._edition = _edition()
        self._bell, self._rope = socket.socketpair()
        with suppress(FileNotFoundError):
            os.unlink(ADDRESS)
        self._listener = socket.create_server(ADDRESS, family=socket.AF_UNIX, backlog=1024)
        self._listener.setblocking(False)

    def listen(self) -> None:
        while not self.desk.leaving.is_set():
            select.select([self._listener, self._bell], [], [], BEAT)
            self._accept()
            if time.monotonic() - self._beaten >= BEAT:
                self._beat()
                self._keep_house()
        with suppress(FileNotFoundError):
            os.unlink(ADDRESS)
        while self._accept():
            pass
        self._listener.close()

    def finish(self) -> None:
        deadline = time.monotonic() + hook.DEADLINE
        while self._waiting and time.monotonic() < deadline:
            time.sleep(0.01)
            if time.monotonic() - self._beaten >= BEAT:
                self._beat()

    def _accept(self) -> bool:
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return False
        connection.settimeout(3 * hook.SILENCE)
        self._active = time.monotonic()
        with self._guard:
            self._waiting[connection] = True
        self._threads.submit(self._answer, connection)
        return True

    def _answer(self, connection: socket.socket) -> None:
        try:
            answer = self.desk.answer(_receive(connection), hook.peer(connection))
        except Exception as error:
            traceback.print_exc()
            answer = f"!this is a bug in Gatepost ({type(error).__name__})".encode()
        with self._guard:
            self._waiting[connection] = False
        with suppress(OSError), connection:
            connection.sendall(answer)
        with self._guard:
            del self._waiting[connection]
        if self.desk.leaving.is_set():
            self._rope.send(b".")

    def _beat(self) -> None:
        """Tells each waiting hook that the daemon is slow, and not hung."""
        self._beaten = time.monotonic()
        with self._guard:
            for connection in filter(self._waiting.get, self._waiting):
                with suppress(OSError):
                    connection.send(b".")

    def _keep_house(self) -> None:
        if not os.path.exists(ADDRESS) or (not self._waiting and time.monotonic() - self._active > IDLE):
            self.desk.leaving.set()
        if time.monotonic() - self._looked > LOOK:
            self._looked = time.monotonic()
            if _edition() != self._edition:
                self.desk.leaving.set()
        if os.fstat(2).st_size > LOG_LIMIT:
            os.ftruncate(2, 0)


def _edition() -> int:
    """A `git pull` in a clone changes the package and not the hook, and looking at each call would cost too much."""
    stamps = 0
    for directory, folders, files in os.walk(os.path.dirname(hook.__file__)):
        folders[:] = (it for it in folders if it != "__pycache__")
        with suppress(OSError):
            stamps += sum(os.stat(os.path.join(directory, it)).st_mtime_ns for it in files)
    return stamps


def _receive(connection: socket.socket) -> bytes:
    request = bytearray()
    for chunk in iter(partial(connection.recv, 65536), b""):
        request += chunk
        if len(request) > 2 * hook.LIMIT:
            raise ConnectionError("The request does not end.")
    return bytes(request)
