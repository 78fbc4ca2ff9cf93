"""Keeping an `exclusive` check apart from the other checks of this process."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class CheckRun:
    """One check's hold on the lock."""

    crowded: bool = False  # another check ran at some time during this one


class CheckLock:
    """Lets checks run side by side, or one alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running: dict[int, CheckRun] = {}  # by thread
        self._wanted_alone = 0

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[CheckRun]:
        """Wait until a check may run. One that must run alone goes before those that need not."""
        run = CheckRun()
        with self._changed:
            if alone:
                self._wanted_alone += 1
                self._changed.wait_for(lambda: not self._running)
            else:
                self._changed.wait_for(lambda: not self._wanted_alone)
            for other in self._running.values():
                other.crowded = True
                run.crowded = True
            self._running[threading.get_ident()] = run
        try:
            yield run
        finally:
            with self._changed:
                del self._running[threading.get_ident()]
                if alone:
                    self._wanted_alone -= 1
                self._changed.notify_all()
