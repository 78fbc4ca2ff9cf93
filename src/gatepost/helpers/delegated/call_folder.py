"""How a confined helper, which cannot reach the ledger, calls the process that runs it.

It can write only in `requests`, and only its own process tree can. So a call needs no other proof
of whose it is.
"""

import os
import shutil
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from gatepost.core.error import Exit, GatepostError, Problem
from gatepost.core.files import replace_file
from gatepost.core.text import to_json
from gatepost.helpers.side_files import read_plain
from gatepost.helpers.store import POLL_SECONDS

T = TypeVar("T")
VARIABLE = "GATEPOST_CALL_FOLDER"
_MOST_BYTES = 1024 * 1024


class ForwardedCall(Struct, frozen=True):
    tool: str
    arguments: dict[str, object]


Handler = Callable[[ForwardedCall], Struct]  # raises GatepostError


class _Reply(Struct, frozen=True):
    result: object = None
    error: Problem | None = None
    exit: Exit = Exit.DONE


class CallFolder:
    """A folder of requests and replies, between a helper and the process that runs it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.requests = path / "requests"
        self._replies = path / "replies"

    def call(self, tool: str, arguments: Mapping[str, object], result: type[T]) -> T:
        name = f"{os.urandom(8).hex()}.json"
        if self._replies.is_dir():
            replace_file(self.requests / name, to_json(ForwardedCall(tool, dict(arguments))))
        while not (self._replies / name).exists():
            if not self._replies.is_dir():
                raise GatepostError("no-parent", "This helper's run is over.", "gatepost helper")
            time.sleep(POLL_SECONDS)
        reply = msgspec.json.decode((self._replies / name).read_bytes(), type=_Reply)
        if reply.error:
            raise GatepostError(reply.error.code, reply.error.message, reply.error.next, reply.exit)
        return msgspec.convert(reply.result, result)

    @contextmanager
    def opened(self) -> Iterator[None]:
        try:
            for folder in (self.requests, self._replies):
                folder.mkdir(mode=0o700, parents=True)
            yield
        finally:
            shutil.rmtree(self.path, ignore_errors=True)

    def serve(self, handler: Handler) -> None:
        """Answer each call that has come, in a thread, since a question waits for its answer."""
        for path in self.requests.glob("[0-9a-f]*.json"):
            content = read_plain(path, _MOST_BYTES) or b""
            # the helper may have put a folder there, or taken the file away
            with suppress(OSError):
                path.unlink()
                threading.Thread(
                    target=self._reply, args=(path.name, content, handler), daemon=True
                ).start()

    def _reply(self, name: str, content: bytes, handler: Handler) -> None:
        try:
            reply = _Reply(handler(_request(content)))
        except GatepostError as error:
            reply = _Reply(error=error.problem, exit=error.exit)
        if self._replies.is_dir():
            replace_file(self._replies / name, to_json(reply))


def _request(content: bytes) -> ForwardedCall:
    try:
        return msgspec.json.decode(content, type=ForwardedCall)
    except (ValueError, RecursionError):
        message = "The call is unreadable, or longer than 1 MiB."
        raise GatepostError("usage", message, "gatepost yield --help", Exit.USAGE) from None


def forwarded(env: Mapping[str, str], tool: str, result: type[T], **arguments: object) -> T | None:
    """Have the process that runs this helper carry out a tool. Outside a helper, return None."""
    folder = env.get(VARIABLE)
    if not folder:
        return None
    return CallFolder(Path(folder)).call(tool, arguments, result)
