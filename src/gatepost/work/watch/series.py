"""Building each snapshot of a checkout on the last one."""

import os
import time
from collections.abc import Callable, Iterable

from gatepost.git.entries import GITLINK
from gatepost.git.move.disk import parents
from gatepost.project.clone import Clone
from gatepost.work.snapshot import Snapshot, Snapshots
from gatepost.work.snapshot.deferred import DeferredFiles
from gatepost.work.snapshot.modes import FileModes
from gatepost.work.watch import stamps
from gatepost.work.watch.monitor import EVERYTHING, Monitor, outermost
from gatepost.work.watch.unfiltered import Unfiltered

_RULE_FILES = (".gitignore", ".gitattributes")
# Stored objects are kept for longer than this, so a snapshot never builds on an expired one.
_LIFETIME = 12 * 3600


class Series:
    """Snapshots that build on each other, while git's rules on ignoring and converting hold."""

    def __init__(
        self, clone: Clone, snapshots: Snapshots, monitor: Callable[[Snapshots], Monitor]
    ) -> None:
        env = clone.git.env
        self._git = clone.git
        self._snapshots = snapshots
        self._started = time.time()
        self._config_files = stamps.config_files(env, snapshots.git_dir, clone.common)
        self._config = self._read_config()
        self._settings = self._read_settings()
        self._rule_files = stamps.rule_files(env, self._settings, clone.root, clone.common)
        self._rules = self._read_rules()
        self._index_version = stamps.version(snapshots.git_dir / "index")
        self._index = snapshots.index()
        self._deferred = DeferredFiles()
        self._head_stamp: object = None
        self._head: str | None = None
        self._tree = self._index.tracked
        self._disk = self._index.tracked
        self._unfiltered: Unfiltered | None = None  # None until everything has been read
        self.monitor = monitor(snapshots)  # last, so that no failure above leaves it open

    def can_go_on(self) -> bool:
        """Return whether the next snapshot may build on the last."""
        config = self._read_config()
        if config != self._config:
            self._config = config
            if self._read_settings() != self._settings:
                return False
        return self._read_rules() == self._rules and time.time() - self._started < _LIFETIME

    def take(self, saving: Callable[[str], bool]) -> Snapshot:
        touched = self._restaged() | self.monitor.touched() | self._deferred.want(saving)
        if self._unfiltered is None:
            self._read({EVERYTHING})
        elif touched:
            self._read(touched)

        head_stamp = stamps.head(self._snapshots.root)
        if head_stamp != self._head_stamp:
            self._head = self._git.resolve("HEAD")
            self._head_stamp = head_stamp
        return Snapshot(
            head=self._head,
            index=self._index.tree,
            tree=self._tree,
            disk=self._disk,
            conflicted=self._index.conflicted,
        )

    def _read(self, touched: set[str]) -> None:
        paths = self.monitor.follow(self._widened(touched), self._index)
        if EVERYTHING in paths or self._unfiltered is None:
            self._unfiltered = Unfiltered(self._snapshots, self._index)
        else:
            disk = FileModes(self._snapshots.root)
            self._unfiltered.forget(filter(disk.is_directory, paths))
        self._tree, self._disk = self._snapshots.reread(
            self._index, paths, self._tree, self._disk, self._unfiltered, self._deferred
        )

    def _read_config(self) -> list[bytes | None]:
        return [stamps.content(file) for file in self._config_files]

    def _read_settings(self) -> dict[str, str]:
        return {
            name: value
            for name, value in self._git.settings().items()
            if name.startswith(("core.", "filter."))
        }

    def _read_rules(self) -> object:
        """Return a value that changes with git's rules, or when the clone is made anew."""
        store_version = stamps.version(self._snapshots.store.alternates)
        return store_version, [stamps.content(file) for file in self._rule_files]

    def _restaged(self) -> set[str]:
        """Read the index if it has changed, and return the paths whose entries did.

        What is tracked decides what a snapshot holds, even where no file has changed.
        """
        version = stamps.version(self._snapshots.git_dir / "index")
        if version == self._index_version:
            return set()
        old = self._index
        self._index = self._snapshots.index()
        self._index_version = version
        restaged = self._snapshots.trees.changes(old.tracked, self._index.tracked)
        return {*restaged, *(old.sparse ^ self._index.sparse)}

    def _widened(self, paths: Iterable[str]) -> list[str]:
        """Return what has to be read again when these paths have changed.

        A file of rules stands for its directory. A path behind a link, or in another repository,
        stands for that link or repository.
        """
        disk = FileModes(self._snapshots.root)

        def is_boundary(directory: str) -> bool:
            tracked = self._snapshots.trees.find(self._index.tracked, directory)
            is_submodule = tracked is not None and tracked.mode == GITLINK
            return is_submodule or not disk.is_directory(directory) or disk.has_git(directory)

        affected = outermost(map(_affected_by, paths))
        above = {directory for path in affected for directory in parents(path)}
        return outermost([*affected, *filter(is_boundary, above)])


def _affected_by(path: str) -> str:
    directory, name = os.path.split(path)
    return directory if name in _RULE_FILES else path
