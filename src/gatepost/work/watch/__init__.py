"""Snapshots that read only what has changed since the last one.

They serve scope and checkpoints. No monitor sees every write (inotify misses one through mmap), so verification and
commits take fresh snapshots.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Iterable

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.project.clone import Clone
from gatepost.work.snapshot import Snapshot, Snapshots
from gatepost.work.snapshot.content import FileModes, Unsaved, every_file
from gatepost.work.snapshot.trees import GITLINK, parents
from gatepost.work.watch import stamps
from gatepost.work.watch.monitor import EVERYTHING, Monitor, OutOfWatchesError, outermost
from gatepost.work.watch.status import StatusMonitor
from gatepost.work.watch.unfiltered import Unfiltered

MOST_CHECKOUTS = 256
_RULE_FILES = (".gitignore", ".gitattributes")
# Shorter than the least time for which stored objects are kept, so that a snapshot never builds on an expired one.
_LIFETIME = 12 * 3600


def best_monitor(snapshots: Snapshots) -> Monitor:
    if sys.platform == "linux":
        from gatepost.work.watch.inotify import Inotify

        try:
            return Inotify(snapshots)
        except (OSError, OutOfWatchesError):  # the user's inotify queues or watches are all taken
            return StatusMonitor(snapshots)
    else:
        return StatusMonitor(snapshots)


class Watch:
    """One checkout, for any number of threads."""

    def __init__(
        self, clone: Clone, monitor: Callable[[Snapshots], Monitor] = best_monitor
    ) -> None:
        self.snapshots = Snapshots(clone)
        self._clone = clone
        self._monitor = monitor
        self._lock = threading.Lock()
        self._run: _Run | None = None

    def take(self, saving: Callable[[str], bool] = every_file) -> Snapshot:
        """Of a large file that `saving` does not ask for, the snapshot may hold only the id."""
        with self._lock:
            try:
                return self._take(self._monitor, saving)
            except OutOfWatchesError:
                return self._take(StatusMonitor, saving)
            except GatepostError as error:
                if error.code != ErrorCode.SNAPSHOT_GONE:
                    raise
                # a new run builds on nothing that was stored
                return self._take(self._monitor, saving)

    def _take(
        self, monitor: Callable[[Snapshots], Monitor], saving: Callable[[str], bool]
    ) -> Snapshot:
        try:
            if self._run is None or not self._run.holds():
                self._end_run()
                self.snapshots = Snapshots(self._clone)
                self._run = _Run(self._clone, self.snapshots, monitor)
            return self._run.take(saving)
        except BaseException:
            self._end_run()  # the events that it drained are gone
            raise

    def close(self) -> None:
        with self._lock:
            self._end_run()

    def _end_run(self) -> None:
        if self._run:
            self._run.monitor.close()
            self._run = None


class Watches:
    """A process's watches. Those that were used longest ago give way."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watches: dict[object, Watch] = {}
        self._recent: list[Watch] = []

    def of(self, clone: Clone) -> Watch:
        with self._lock:
            key = clone.root, clone.common
            watch = self._watches[key] = self._watches.get(key) or Watch(clone)
            self._recent = [watch, *(other for other in self._recent if other is not watch)]
            idle = self._recent[MOST_CHECKOUTS:]
            self._recent = self._recent[:MOST_CHECKOUTS]
        for unused in idle:
            unused.close()
        return watch

    def close(self) -> None:
        for watch in list(self._watches.values()):
            watch.close()


class _Run:
    """Snapshots, each built on the last, for as long as git's rules on what to ignore and convert stay the same."""

    def __init__(
        self, clone: Clone, snapshots: Snapshots, monitor: Callable[[Snapshots], Monitor]
    ) -> None:
        self._git = clone.git
        self._snapshots = snapshots
        self._started = time.time()
        self._config_files = stamps.config_files(clone.git.env, snapshots.git_dir, clone.common)
        self._config = [stamps.content(file) for file in self._config_files]
        self._settings = self._read_settings()
        self._rule_files = stamps.rule_files(
            clone.git.env, self._settings, clone.root, clone.common
        )
        self._rules = self._read_rules()
        self._index_version = stamps.version(snapshots.git_dir / "index")
        self._index = snapshots.index()
        self._unsaved = Unsaved()
        self._head_stamp: object = None
        self._head: str | None = None
        self._tree = self._disk = self._index.tracked
        self._unfiltered: Unfiltered | None = None  # None until everything has been read
        self.monitor = monitor(snapshots)  # last, so that no failure above leaves it open

    def holds(self) -> bool:
        if (config := [stamps.content(file) for file in self._config_files]) != self._config:
            self._config = config
            if self._read_settings() != self._settings:
                return False
        return self._read_rules() == self._rules and time.time() - self._started < _LIFETIME

    def take(self, saving: Callable[[str], bool]) -> Snapshot:
        touched = self._restaged() | self.monitor.touched() | self._unsaved.want(saving)
        if touched or not self._unfiltered:
            self._read(touched if self._unfiltered else {EVERYTHING})
        if (stamp := stamps.head(self._snapshots.root)) != self._head_stamp:
            self._head_stamp, self._head = stamp, self._git.resolve("HEAD")
        index = self._index
        return Snapshot(
            head=self._head,
            index=index.tree,
            tree=self._tree,
            disk=self._disk,
            conflicted=index.conflicted,
        )

    def _read(self, touched: set[str]) -> None:
        paths = self.monitor.follow(self._widened(touched), self._index)
        if EVERYTHING in paths or not self._unfiltered:
            self._unfiltered = Unfiltered(self._snapshots, self._index)
        else:
            self._unfiltered.forget(filter(FileModes(self._snapshots.root).is_directory, paths))
        self._tree, self._disk = self._snapshots.reread(
            self._index, paths, self._tree, self._disk, self._unfiltered, self._unsaved
        )

    def _read_settings(self) -> dict[str, str]:
        return {
            name: value
            for name, value in self._git.settings().items()
            if name.startswith(("core.", "filter."))
        }

    def _read_rules(self) -> object:
        """The store's own file tells when the clone was deleted and made again."""
        return stamps.version(self._snapshots.store.alternates), [
            stamps.content(file) for file in self._rule_files
        ]

    def _restaged(self) -> set[str]:
        """What is tracked decides what a snapshot holds, even where no file has changed."""
        version = stamps.version(self._snapshots.git_dir / "index")
        if version == self._index_version:
            return set()
        old = self._index
        self._index_version, self._index = version, self._snapshots.index()
        return {
            *self._snapshots.trees.changes(old.tracked, self._index.tracked),
            *(old.sparse ^ self._index.sparse),
        }

    def _widened(self, paths: Iterable[str]) -> list[str]:
        """A file of rules stands for its directory, and a path behind a link or in another repository for that."""
        disk = FileModes(self._snapshots.root)

        def is_boundary(directory: str) -> bool:
            tracked = self._snapshots.trees.find(self._index.tracked, directory)
            linked = tracked is not None and tracked.mode == GITLINK
            return linked or not disk.is_directory(directory) or disk.has_git(directory)

        ruled = outermost(
            os.path.dirname(path) if os.path.basename(path) in _RULE_FILES else path
            for path in paths
        )
        boundaries = set(
            filter(is_boundary, {directory for path in ruled for directory in parents(path)})
        )
        return outermost([*ruled, *boundaries])
