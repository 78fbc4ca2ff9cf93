import threading
from collections.abc import Iterator
from contextlib import contextmanager


class CheckLock:
    """Lets checks run side by side, or one alone."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._entered = 0
        self._wanted_alone = 0

    @contextmanager
    def take(self, *, alone: bool) -> Iterator[list[bool]]:
        """Afterwards, the list that was yielded says whether another check ran meanwhile."""
        with self._changed:
            self._wanted_alone += alone
            self._changed.wait_for(lambda: not (self._running if alone else self._wanted_alone))
            self._running += 1
            self._entered += 1
            crowded = [self._running > 1]
            entered = self._entered
        try:
            yield crowded
        finally:
            with self._changed:
                crowded[0] |= self._entered != entered
                self._running -= 1
                self._wanted_alone -= alone
                self._changed.notify_all()
