"""How a confined helper, which cannot reach the ledger, calls the process that runs it.

It can write only in `calls`, and only its own process tree can. So a call needs no other proof of whose it is.
"""

import os
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from gatepost.core.error import GatepostError, Problem
from gatepost.core.files import replace_file
from gatepost.work.staffing.side_files import read_plain

T = TypeVar("T")
POLL = 0.05
_MOST_BYTES = 1024 * 1024


class Request(Struct, frozen=True):
    tool: str
    arguments: dict[str, object]


class _Failure(Struct, frozen=True):
    error: Problem | None = None
    id: str = ""  # a report may carry an error, and is a result all the same


class Hatch:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.calls = folder / "calls"
        self._replies = folder / "replies"

    def open(self) -> None:
        for it in (self.calls, self._replies):
            it.mkdir(mode=0o700, parents=True)

    def call(self, tool: str, arguments: Mapping[str, object], result: type[T]) -> T:
        name = f"{os.urandom(8).hex()}.json"
        if self._replies.is_dir():
            replace_file(self.calls / name, msgspec.json.encode(Request(tool, dict(arguments))))
        while not (reply := self._replies / name).exists():
            if not self._replies.is_dir():
                raise GatepostError("no-parent", "This helper's run is over.", "gatepost helper")
            time.sleep(POLL)
        failure = msgspec.json.decode(text := reply.read_bytes(), type=_Failure)
        if failure.error and not failure.id:
            raise GatepostError(failure.error.code, failure.error.message, failure.error.next)
        return msgspec.json.decode(text, type=result)

    def serve(self, answer: Callable[[Request], str]) -> None:
        """Each call that has come gets a thread, since a question waits for its answer."""
        for path in self.calls.glob("[0-9a-f]*.json"):
            content = read_plain(path, _MOST_BYTES)
            with suppress(OSError):
                path.unlink()
                threading.Thread(target=self._reply, args=(path.name, content or b"", answer), daemon=True).start()

    def _reply(self, name: str, content: bytes, answer: Callable[[Request], str]) -> None:
        try:
            reply = answer(msgspec.json.decode(content, type=Request)).encode()
        except msgspec.DecodeError:
            problem = Problem("usage", "The call is unreadable, or longer than 1 MiB.", "gatepost yield --help")
            reply = msgspec.json.encode(_Failure(problem))
        if self._replies.is_dir():
            replace_file(self._replies / name, reply)
