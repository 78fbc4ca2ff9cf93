"""Inotify queues that many checkouts share.

The kernel gives a user few queues, often 128, and a limited number of watches, and their editors
need some of each. So a process opens at most `MOST_QUEUES`, and leaves a quarter of the watches
alone. One queue for all would do, but when a queue overflows, every checkout on it has to be read
again.
"""

import errno
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from inotify_simple import INotify, flags

from gatepost.work.watch.monitor import OutOfWatchesError

MOST_QUEUES = 16
_MOST_EVENTS = 16_384  # held for a checkout that does not ask for them
_COOKIE_PATIENCE_MS = 200


class Event(NamedTuple):
    """One change that the kernel reported, to `name` in the directory of `watch`."""

    watch: int
    mask: int
    name: str


class _Queue:
    """One inotify instance, and the subscriptions that share it."""

    def __init__(self) -> None:
        self.kernel = INotify()
        self.lock = threading.Lock()
        self.subscriptions: set[Subscription] = set()
        # by watch: a queue has one for a directory, whoever asks
        self.listeners: dict[int, set[Subscription]] = {}


_queues: list[_Queue] = []
_queues_lock = threading.Lock()


class Subscription:
    """One checkout's share of a queue. `cookies` is a directory in which it may make files."""

    def __init__(self, cookies: Path) -> None:
        self._cookies = cookies
        self._watches: set[int] = set()
        self._events: set[Event] | None = set()  # None once some were lost
        with _queues_lock:
            self._queue = _least_used_queue()
            with self._queue.lock:
                self._queue.subscriptions.add(self)
        try:
            self._cookie_watch = self.add_watch(cookies, flags.CREATE)
        except BaseException:
            self.close()
            raise

    def add_watch(self, directory: Path, mask: int) -> int:
        if sum(len(queue.listeners) for queue in _queues) >= watch_allowance():
            raise OutOfWatchesError
        with self._queue.lock:
            try:
                watch: int = self._queue.kernel.add_watch(directory, mask)
            except OSError as error:
                if error.errno == errno.ENOSPC:
                    raise OutOfWatchesError from error
                raise
            self._queue.listeners.setdefault(watch, set()).add(self)
            self._watches.add(watch)
        return watch

    def remove_watch(self, watch: int) -> None:
        with self._queue.lock:
            self._watches.discard(watch)
            listeners = self._queue.listeners.get(watch, set())
            listeners.discard(self)
            if not listeners:
                self._queue.listeners.pop(watch, None)
                with suppress(OSError):  # the kernel has dropped that of a deleted directory
                    self._queue.kernel.rm_watch(watch)

    def close(self) -> None:
        for watch in list(self._watches):
            self.remove_watch(watch)
        with _queues_lock, self._queue.lock:
            self._queue.subscriptions.remove(self)
            if not self._queue.subscriptions:
                _queues.remove(self._queue)
                self._queue.kernel.close()

    def events(self) -> set[Event] | None:
        """Return all that happened since the last call, or None if some of it is not known."""
        with self._queue.lock:
            caught_up = self._read_up_to_now()
            events = self._events
            self._events = set()
        return events if caught_up else None

    def _read_up_to_now(self) -> bool:
        """Hand out the queue's events so far, and return whether all of them came in time.

        It makes a file, the cookie, and reads until the event for that arrives. The queue is in
        order, so all earlier events have come by then.
        """
        cookie = self._cookies / os.urandom(8).hex()
        cookie.touch()
        cookie.unlink()
        arrived = False
        while not arrived:
            batch = self._queue.kernel.read(_COOKIE_PATIENCE_MS)
            if not batch:
                return False
            for watch, mask, _, name in batch:
                self._hand_out(Event(watch, mask, name))
                if mask & flags.Q_OVERFLOW or (watch == self._cookie_watch and name == cookie.name):
                    arrived = True
        return True

    def _hand_out(self, event: Event) -> None:
        if event.mask & flags.Q_OVERFLOW:
            for subscription in self._queue.subscriptions:
                subscription._events = None
            return
        for subscription in self._queue.listeners.get(event.watch, ()):
            subscription._hold(event)
        if event.mask & flags.IGNORED:  # the directory is gone, and the kernel has its watch back
            self._queue.listeners.pop(event.watch, None)

    def _hold(self, event: Event) -> None:
        if self._events is None or len(self._events) >= _MOST_EVENTS:
            self._events = None
        else:
            self._events.add(event)


@cache
def watch_allowance() -> int:
    """Return how many of the user's inotify watches one process may take."""
    return int(Path("/proc/sys/fs/inotify/max_user_watches").read_text()) * 3 // 4


def _least_used_queue() -> _Queue:
    if len(_queues) < MOST_QUEUES:
        try:
            _queues.append(_Queue())
        except OSError:  # the user's queues are all taken
            if not _queues:
                raise
    return min(_queues, key=lambda queue: len(queue.subscriptions))
