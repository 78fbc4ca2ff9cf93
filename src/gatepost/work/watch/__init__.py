"""Snapshots that read only what has changed since the last one.

They serve scope and checkpoints. No monitor sees every write (inotify misses one through mmap), so
verification and commits take fresh snapshots.

A good order to read it in:

    monitor.py              what a monitor is: it says where a checkout may have changed
    inotify.py, queues.py   the monitor for Linux
    status.py               the monitor for every other system
    stamps.py               noticing changes outside the checkout: to the index, HEAD or settings
    unfiltered.py           the files that can be stored without starting git
    series.py               building each snapshot on the last
    this file               starting a new series when the last one cannot go on
"""

import sys
import threading
from collections.abc import Callable
from pathlib import Path

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.project.clone import Clone
from gatepost.work.snapshot import Snapshot, Snapshots
from gatepost.work.snapshot.deferred import every_file
from gatepost.work.watch.monitor import Monitor, OutOfWatchesError
from gatepost.work.watch.series import Series
from gatepost.work.watch.status import StatusMonitor

if sys.platform == "linux":
    from gatepost.work.watch.inotify import Inotify

MOST_CHECKOUTS = 256


def best_monitor(snapshots: Snapshots) -> Monitor:
    """Return the quickest monitor that this system can provide."""
    if sys.platform == "linux":
        try:
            return Inotify(snapshots)
        except (OSError, OutOfWatchesError):  # the user's inotify queues or watches are all taken
            return StatusMonitor(snapshots)
    else:
        return StatusMonitor(snapshots)


class Watch:
    """Takes quick snapshots of one checkout, for any number of threads."""

    def __init__(
        self, clone: Clone, monitor: Callable[[Snapshots], Monitor] = best_monitor
    ) -> None:
        self.snapshots = Snapshots(clone)
        self._clone = clone
        self._monitor = monitor
        self._lock = threading.Lock()
        self._series: Series | None = None

    def take(self, saving: Callable[[str], bool] = every_file) -> Snapshot:
        """Return a snapshot. It may hold only the id of a large file that `saving` rejects."""
        with self._lock:
            try:
                return self._take(self._monitor, saving)
            except OutOfWatchesError:
                return self._take(StatusMonitor, saving)
            except GatepostError as error:
                if error.code != ErrorCode.SNAPSHOT_GONE:
                    raise
                # The failure ended the series, and a new one builds on nothing that was stored.
                return self._take(self._monitor, saving)

    def close(self) -> None:
        with self._lock:
            self._end_series()

    def _take(
        self, monitor: Callable[[Snapshots], Monitor], saving: Callable[[str], bool]
    ) -> Snapshot:
        try:
            if self._series is None or not self._series.can_go_on():
                self._end_series()
                self.snapshots = Snapshots(self._clone)
                self._series = Series(self._clone, self.snapshots, monitor)
            return self._series.take(saving)
        except BaseException:
            self._end_series()  # the events that it drained are gone
            raise

    def _end_series(self) -> None:
        if self._series:
            self._series.monitor.close()
            self._series = None


class Watches:
    """A process's watches. Beyond MOST_CHECKOUTS, those that were used longest ago are closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watches: dict[tuple[Path, Path], Watch] = {}
        self._recent: list[Watch] = []

    def of(self, clone: Clone) -> Watch:
        """Return the watch of a checkout. One that was closed starts again when it is used."""
        key = clone.root, clone.common
        with self._lock:
            if key not in self._watches:
                self._watches[key] = Watch(clone)
            watch = self._watches[key]
            by_last_use = [watch, *(other for other in self._recent if other is not watch)]
            self._recent = by_last_use[:MOST_CHECKOUTS]
        for unused in by_last_use[MOST_CHECKOUTS:]:
            unused.close()
        return watch

    def close(self) -> None:
        for watch in list(self._watches.values()):
            watch.close()
