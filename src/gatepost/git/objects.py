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

from msgspec import Struct

from gatepost.core.error import ErrorCode, GatepostError

_HEADER = re.compile(rb"([0-9a-f]+) ([a-z]+) (\d+)\n")


class Object(Struct, frozen=True):
    id: str
    kind: str
    size: int
    content: bytes


class Objects:
    """Git is started at the first read, and ended when the last `with` block around this ends."""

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
        """What a name stands for at this moment, if anything."""
        return self._answer(b"contents", name)

    def size(self, name: str) -> int | None:
        """The size in bytes of what a name stands for, if anything. The object is not read."""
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
        child = self._child = self._child or self._start()
        assert child.stdin and child.stdout
        with suppress(BrokenPipeError):
            child.stdin.write(b"%b %b\0" % (command, name))
            child.stdin.flush()
        answering = select.poll()
        answering.register(child.stdout, select.POLLIN)
        # in a partial clone, git may be waiting for the remote
        if not answering.poll(self._timeout * 1000):
            message = f"`git cat-file` did not finish in {self._timeout:g} seconds."
            raise GatepostError(ErrorCode.GIT_TIMEOUT, message, "git fetch")
        line = child.stdout.readline()
        # git repeats a name that it does not find, line breaks and all
        if line[:-1] == name.partition(b"\n")[0]:
            line = b"".join(child.stdout.readline() for _ in range(name.count(b"\n")))
        header = _HEADER.fullmatch(line)
        if header:
            id = header[1].decode()
            kind = header[2].decode()
            size = int(header[3])
            if command == b"info":
                return Object(id, kind, size, b"")
            content = child.stdout.read(size)
            if child.stdout.read(1):  # the line break that ends a whole answer
                return Object(id, kind, size, content)
        elif line:
            return None
        shown = os.fsdecode(name)
        raise GatepostError(
            ErrorCode.GIT_FAILED,
            f"git could not read {shown}",
            f"git cat-file -p {shlex.quote(shown)}",
        )

    def _end(self) -> None:
        child = self._child
        self._child = None
        if child:
            with suppress(BrokenPipeError), child:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGTERM)  # a fetch that it began, too
                child.kill()
