"""Slow work runs in threads.

What follows from it runs on the scheduler's own thread, one thing at a time.
"""

import queue
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from gatepost.core.error import GatepostError, Stopped

T = TypeVar("T")
POLL = 0.1  # how soon a change that another process made is noticed
_PATIENCE = 10


class Tasks:
    """The threads that are running. True while there are any."""

    def __init__(self) -> None:
        self._finished: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._threads: set[threading.Thread] = set()

    def __bool__(self) -> bool:
        return bool(self._threads)

    def start(
        self, work: Callable[[], T], then: Callable[[T | GatepostError | Stopped], None]
    ) -> None:
        """Run `work` in a thread. `collect` passes its result, or its expected error, to `then`."""

        def finish(result: T | BaseException) -> None:
            self._threads.discard(thread)
            if isinstance(result, BaseException) and not isinstance(
                result, GatepostError | Stopped
            ):
                raise result
            then(result)

        def run() -> None:
            try:
                self._finished.put(partial(finish, work()))
            except BaseException as error:
                self._finished.put(partial(finish, error))

        thread = threading.Thread(target=run, daemon=True)
        self._threads.add(thread)
        thread.start()

    def collect(self, wait: float) -> bool:
        """Act on all that has finished, waiting for the first. Returns whether anything had."""
        try:
            self._finished.get(timeout=wait)()
        except queue.Empty:
            return False
        while not self._finished.empty():
            self._finished.get()()
        return True

    def join(self) -> None:
        """Give stopped work the time to end its processes.

        A prompt that nobody answers is left behind.
        """
        deadline = time.monotonic() + _PATIENCE
        for thread in self._threads:
            if thread.is_alive():
                thread.join(max(0, deadline - time.monotonic()))
