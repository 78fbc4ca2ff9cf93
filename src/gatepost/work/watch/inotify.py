"""The monitor for Linux: one watch on each directory that git does not ignore."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

from inotify_simple import flags

from gatepost.core.digest import digest
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.content import FileModes
from gatepost.work.snapshot.index import Index
from gatepost.work.snapshot.store import ignored
from gatepost.work.snapshot.trees import TREE, parents
from gatepost.work.watch import stamps
from gatepost.work.watch.monitor import EVERYTHING, outermost
from gatepost.work.watch.queues import Subscription

_CONTENT = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
_NAMES = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
_MASK = _CONTENT | _NAMES | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK


class Inotify:
    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots
        self._root = snapshots.root
        cookies = snapshots.store.folder / "cookies" / digest(bytes(self._root))[:12]
        cookies.mkdir(parents=True, exist_ok=True)
        self._queue = Subscription(cookies)
        self._directories: dict[int, str] = {}
        self._watched: set[str] = set()
        self._blind: set[str] = set()  # directories that cannot be watched or listed
        # repositories inside the checkout, each with the stamp of its HEAD
        self._nested: dict[str, object] = {}

    def close(self) -> None:
        self._queue.close()

    def touched(self) -> set[str]:
        moved = {
            path for path, stamp in self._nested.items() if stamps.head(self._root / path) != stamp
        }
        return self._events() | moved | self._blind

    def follow(self, paths: Sequence[str], index: Index) -> Sequence[str]:
        paths = outermost(
            next((folder for folder in parents(path) if folder not in self._watched), path)
            for path in paths
        )
        self._forget({path for path in paths if path in self._watched or path in self._blind})
        disk = FileModes(self._root)
        level = [path for path in paths if disk.is_directory(path)]
        while level:
            unwanted = ignored(self._snapshots.git, filter(None, level))
            wanted = [
                folder
                for folder in level
                if folder not in unwanted or self._snapshots.trees.find(index.tracked, folder)
            ]
            level = [below for directory in wanted for below in self._enter(directory, index)]
        return paths

    def _events(self) -> set[str]:
        events = self._queue.events()
        if events is None:
            return {EVERYTHING}
        touched = set()
        for watch, mask, name in events:
            directory = self._directories.get(watch)
            if directory is None:
                continue
            if name and name != ".git":
                touched.add(os.path.join(directory, name))
            elif not mask & flags.ATTRIB:
                touched.add(directory)
        return touched

    def _forget(self, roots: set[str]) -> None:
        """A watch follows its directory through a move, and would go on reporting under the old name."""
        if not roots:
            return

        def gone(path: str) -> bool:
            return not roots.isdisjoint((EVERYTHING, path, *parents(path)))

        for watch in [watch for watch, path in self._directories.items() if gone(path)]:
            del self._directories[watch]
            self._queue.remove_watch(watch)
        self._watched = set(self._directories.values())
        self._blind = {path for path in self._blind if not gone(path)}
        self._nested = {path: stamp for path, stamp in self._nested.items() if not gone(path)}

    def _enter(self, directory: str, index: Index) -> list[str]:
        """Watch a directory, and only then list the ones in it, so that none can come unnoticed."""
        try:
            self._directories[self._queue.add_watch(self._root / directory, _MASK)] = directory
            self._watched.add(directory)
            with os.scandir(self._root / directory) as listing:
                names = {entry.name: entry.is_dir(follow_symlinks=False) for entry in listing}
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                self._blind.add(directory)
            return []
        if (
            directory
            and ".git" in names
            and not self._is_ours(directory, self._root / directory, index)
        ):
            return []
        return [
            os.path.join(directory, name)
            for name, deeper in names.items()
            if deeper and name != ".git"
        ]

    def _is_ours(self, directory: str, checkout: Path, index: Index) -> bool:
        """Of another repository, a snapshot holds only HEAD, unless this one tracks files inside it."""
        self._nested[directory] = stamps.head(checkout)
        tracked = self._snapshots.trees.find(index.tracked, directory)
        return self._nested[directory] is None or (tracked is not None and tracked.mode == TREE)
