"""Reading objects from one `git cat-file`, which answers in a twentieth of the time that it takes to start."""

import os
import re
import select
import shlex
import signal
import subprocess
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import IO

from msgspec import Struct

from gatepost.core.error import ErrorCode, GatepostError

_HEADER = re.compile(rb"([0-9a-f]+) ([a-z]+) (\d+)\n")


def _unreadable(name: bytes) -> GatepostError:
    shown = os.fsdecode(name)
    next_command = f"git cat-file -p {shlex.quote(shown)}"
    return GatepostError(ErrorCode.GIT_FAILED, f"git could not read {shown}", next_command)


class Object(Struct, frozen=True):
    """A git object, with its content if that was asked for."""

    id: str
    kind: str
    size: int
    content: bytes


class Objects:
    """Answers questions about objects, one at a time.

    Git is started at the first question, and ended when the last `with` block around this ends.
    """

    def __init__(self, start: Callable[[], "subprocess.Popen[bytes]"], timeout: float) -> None:
        self._start = start
        self._timeout = timeout
        self._lock = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._end()

    def read(self, name: str) -> Object | None:
        """Return the object that a name stands for at this moment, if any."""
        return self._answer(b"contents", name)

    def size(self, name: str) -> int | None:
        """Return the size of the object that a name stands for, without reading the object."""
        found = self._answer(b"info", name)
        return found.size if found else None

    def _answer(self, command: bytes, name: str) -> Object | None:
        if "\0" in name:
            return None
        with self, self._lock:
            try:
                return self._ask(command, os.fsencode(name))
            except BaseException:
                self._end()  # or the rest of this answer would be taken for the next
                raise

    def _ask(self, command: bytes, name: bytes) -> Object | None:
        output = self._send(b"%b %b\0" % (command, name))
        line = output.readline()
        # Git repeats a name that it does not find, line breaks and all.
        if line[:-1] == name.partition(b"\n")[0]:
            line = b"".join(output.readline() for _ in range(name.count(b"\n")))
        if not line:
            raise _unreadable(name)
        header = _HEADER.fullmatch(line)
        if not header:
            return None
        size = int(header[3])
        content = b""
        if command == b"contents":
            content = output.read(size)
            if not output.read(1):  # the line break that ends a whole answer
                raise _unreadable(name)
        return Object(header[1].decode(), header[2].decode(), size, content)

    def _send(self, request: bytes) -> IO[bytes]:
        """Send a request, and return git's output once there is something to read."""
        if self._child is None:
            self._child = self._start()
        child = self._child
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError):
            child.stdin.write(request)
            child.stdin.flush()
        answering = select.poll()
        answering.register(child.stdout, select.POLLIN)
        # In a partial clone, git may be waiting for the remote.
        if not answering.poll(self._timeout * 1000):
            message = f"`git cat-file` did not finish in {self._timeout:g} seconds."
            raise GatepostError(ErrorCode.GIT_TIMEOUT, message, "git fetch")
        return child.stdout

    def _end(self) -> None:
        child = self._child
        self._child = None
        if child:
            with suppress(BrokenPipeError), child:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGTERM)  # a fetch that it began, too
                child.kill()
