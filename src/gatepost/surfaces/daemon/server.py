"""The socket and the daemon's life: a thread for each decision, and leaving without dropping one."""

import fcntl
import os
import select
import signal
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial

from gatepost import hook_client
from gatepost.app.session import sessions
from gatepost.core.calls.origin import VARIABLES
from gatepost.core.error import GatepostError
from gatepost.core.hosts.profile import project_variables
from gatepost.hook_client import SOCKET
from gatepost.hosts.daemon import folder
from gatepost.hosts.install.installation import refresh_definitions
from gatepost.hosts.registry import HOSTS
from gatepost.surfaces.daemon.responder import HookResponder
from gatepost.system.diagnosis import diagnose, report_uncaught
from gatepost.system.places import Places

IDLE = 30 * 60
BEAT = 1.0  # seconds between the dots that a waiting hook is sent
LOOK = 5.0  # seconds between looks at the package's files
THREADS = 256
LOG_LIMIT = 1024 * 1024


def serve(lock: int, client: str) -> None:
    """Answer hooks until it is time to leave.

    `lock` is the open file that admits one daemon, and `client` the hook_client.py that started it.
    """
    report_uncaught()
    of_one_session = {*VARIABLES, *project_variables()}
    env = {name: value for name, value in os.environ.items() if name not in of_one_session}
    os.chdir(folder(Places.of(env)))
    os.chmod(".", 0o700)
    # each upgrade starts a new daemon, and the gate matters more than this
    with suppress(GatepostError, OSError):
        refresh_definitions(HOSTS.values(), env)
    with closing(sessions(env)) as gates:
        server = Server(HookResponder(gates, env, client))
        signal.signal(signal.SIGTERM, lambda *_: server.responder.leaving.set())
        server.listen()
        fcntl.flock(lock, fcntl.LOCK_UN)
        server.finish()


class Server:
    """Listens on the socket in the current directory, and gives each request a thread."""

    def __init__(self, responder: HookResponder) -> None:
        self.responder = responder
        self._threads = ThreadPoolExecutor(THREADS)
        self._waiting: dict[socket.socket, bool] = {}  # true until its answer begins
        self._guard = threading.Lock()
        self._active = self._beaten = self._looked = time.monotonic()
        self._package_stamp = _package_stamp()
        # so that it leaves without waiting for the next beat
        self._woken, self._wake = socket.socketpair()
        with suppress(FileNotFoundError):
            os.unlink(SOCKET)
        self._listener = socket.create_server(SOCKET, family=socket.AF_UNIX, backlog=1024)
        self._listener.setblocking(False)

    def listen(self) -> None:
        while not self.responder.leaving.is_set():
            select.select([self._listener, self._woken], [], [], BEAT)
            self._accept()
            if time.monotonic() - self._beaten >= BEAT:
                self._beat()
                self._leave_if_due()
                _trim_log()
        with suppress(FileNotFoundError):
            os.unlink(SOCKET)
        while self._accept():
            pass
        self._listener.close()

    def finish(self) -> None:
        """Wait for the decisions that are under way, for as long as their hooks do."""
        deadline = time.monotonic() + hook_client.DEADLINE
        while self._waiting and time.monotonic() < deadline:
            time.sleep(0.01)
            if time.monotonic() - self._beaten >= BEAT:
                self._beat()

    def _accept(self) -> bool:
        try:
            connection, _ = self._listener.accept()
        except (BlockingIOError, ConnectionAbortedError):
            return False
        connection.settimeout(3 * hook_client.SILENCE)
        self._active = time.monotonic()
        with self._guard:
            self._waiting[connection] = True
        self._threads.submit(self._answer, connection)
        return True

    def _answer(self, connection: socket.socket) -> None:
        try:
            answer = self.responder.answer(_receive(connection), hook_client.peer(connection))
        except Exception as error:
            problem, _ = diagnose(error)
            answer = f"!{problem.message}".encode(errors="replace")
        with self._guard:
            self._waiting[connection] = False
        with suppress(OSError), connection:
            connection.sendall(answer)
        with self._guard:
            del self._waiting[connection]
        if self.responder.leaving.is_set():
            self._wake.send(b".")

    def _beat(self) -> None:
        """Tells each waiting hook that the daemon is slow, and not hung."""
        self._beaten = time.monotonic()
        with self._guard:
            for connection in filter(self._waiting.get, self._waiting):
                with suppress(OSError):
                    connection.send(b".")

    def _leave_if_due(self) -> None:
        if not os.path.exists(SOCKET) or (
            not self._waiting and time.monotonic() - self._active > IDLE
        ):
            self.responder.leaving.set()
        if time.monotonic() - self._looked > LOOK:
            self._looked = time.monotonic()
            if _package_stamp() != self._package_stamp:
                self.responder.leaving.set()


def _trim_log() -> None:
    if os.fstat(2).st_size > LOG_LIMIT:
        os.ftruncate(2, 0)


def _package_stamp() -> int:
    """Return a number that changes with any file of the package.

    A `git pull` in a clone may change any of them, and looking at each call would cost too much.
    """
    stamps = 0
    for directory, folders, files in os.walk(os.path.dirname(hook_client.__file__)):
        folders[:] = (name for name in folders if name != "__pycache__")
        with suppress(OSError):
            stamps += sum(os.stat(os.path.join(directory, name)).st_mtime_ns for name in files)
    return stamps


def _receive(connection: socket.socket) -> bytes:
    request = bytearray()
    for chunk in iter(partial(connection.recv, 65536), b""):
        request += chunk
        if len(request) > 2 * hook_client.LIMIT:
            raise ConnectionError("The request does not end.")
    return bytes(request)
