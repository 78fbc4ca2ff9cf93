"""Asking work in another thread to end."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gatepost.core.error import Stopped


class Stop:
    """A request, from another thread, to abandon some work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reactions: list[Callable[[], object]] = []
        self.is_set = False

    def set(self) -> None:
        with self._lock:
            if not self.is_set:
                self.is_set = True
                for react in self._reactions:
                    react()

    def check(self) -> None:
        """Raise `Stopped` if the request has come."""
        if self.is_set:
            raise Stopped

    @contextmanager
    def reaction(self, react: Callable[[], object]) -> Iterator[None]:
        """Call `react` if the request comes while the block runs."""
        with self._lock:
            self.check()
            self._reactions.append(react)
        try:
            yield
        finally:
            with self._lock:
                self._reactions.remove(react)
