import threading
from asyncio import wrap_future
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from pathlib import Path
from typing import TypeVar

from msgspec import Struct

from gatepost.app import App
from gatepost.caller import OPERATOR

T = TypeVar("T")


class Site(Struct, frozen=True):
    """Where the server was started."""

    cwd: Path
    env: Mapping[str, str]
    closing: threading.Event

    def app(self) -> App:
        """A new one for each request, since an App remembers the policy that it first read."""
        return App(self.cwd, self.env, caller=OPERATOR)


async def apart(work: Callable[[], T]) -> T:
    """In a thread of its own: landings that take an hour neither fill a pool nor keep the process from ending."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await wrap_future(future)
