"""The monitor for Linux: one watch on each directory that git does not ignore."""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from inotify_simple import INotify, flags

from gatepost.core.digest import digest
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.content import Disk
from gatepost.work.snapshot.index import Index
from gatepost.work.snapshot.store import ignored
from gatepost.work.snapshot.trees import TREE, parents
from gatepost.work.watch import stamps
from gatepost.work.watch.monitor import EVERYTHING, outermost

_CONTENT = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
_NAMES = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
_MASK = _CONTENT | _NAMES | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
_COOKIE_PATIENCE_MS = 200


class Inotify:
    def __init__(self, snapshots: Snapshots) -> None:
        self._snapshots = snapshots
        self._root = snapshots.root
        self._cookies = snapshots.store.folder / "cookies" / digest(bytes(self._root))[:12]
        self._cookies.mkdir(parents=True, exist_ok=True)
        self._queue = INotify()
        self._cookie_watch = self._queue.add_watch(self._cookies, flags.CREATE)
        self._directories: dict[int, str] = {}
        self._watched: set[str] = set()
        self._blind: set[str] = set()  # directories for which the kernel had no watch left
        self._nested: dict[str, object] = {}  # repositories inside the checkout, each with the stamp of its HEAD

    def close(self) -> None:
        self._queue.close()

    def touched(self) -> set[str]:
        moved = {path for path, stamp in self._nested.items() if stamps.head(self._root / path) != stamp}
        return self._events() | moved | self._blind

    def follow(self, paths: Sequence[str], index: Index) -> Sequence[str]:
        paths = outermost(next((it for it in parents(path) if it not in self._watched), path) for path in paths)
        self._forget({path for path in paths if path in self._watched or path in self._blind})
        disk = Disk(self._root)
        level = [path for path in paths if disk.is_directory(path)]
        while level:
            unwanted = ignored(self._snapshots.git, filter(None, level))
            wanted = [it for it in level if it not in unwanted or self._snapshots.trees.find(index.tracked, it)]
            level = [below for directory in wanted for below in self._enter(directory, index)]
        return paths

    def _events(self) -> set[str]:
        """The queue is in order, so whatever happened before a cookie was made has come by the time that it does."""
        cookie = self._cookies / os.urandom(8).hex()
        cookie.touch()
        cookie.unlink()
        touched = set()
        arrived = False
        while not arrived and (events := self._queue.read(_COOKIE_PATIENCE_MS)):
            for watch, mask, _, name in events:
                if mask & flags.Q_OVERFLOW:
                    touched.add(EVERYTHING)
                    arrived = True
                elif watch == self._cookie_watch:
                    arrived |= name == cookie.name
                elif (directory := self._directories.get(watch)) is not None:
                    if name and name != ".git":
                        touched.add(os.path.join(directory, name))
                    elif not mask & flags.ATTRIB:
                        touched.add(directory)
        return touched if arrived else {EVERYTHING}

    def _forget(self, roots: set[str]) -> None:
        """A watch follows its directory through a move, and would go on reporting under the old name."""
        if not roots:
            return

        def gone(path: str) -> bool:
            return not roots.isdisjoint((EVERYTHING, path, *parents(path)))

        for watch in [watch for watch, path in self._directories.items() if gone(path)]:
            del self._directories[watch]
            with suppress(OSError):  # the kernel has dropped that of a deleted directory
                self._queue.rm_watch(watch)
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
        if directory and ".git" in names and not self._is_ours(directory, self._root / directory, index):
            return []
        return [os.path.join(directory, name) for name, deeper in names.items() if deeper and name != ".git"]

    def _is_ours(self, directory: str, checkout: Path, index: Index) -> bool:
        """Of another repository, a snapshot holds only HEAD, unless this one tracks files inside it."""
        self._nested[directory] = stamps.head(checkout)
        tracked = self._snapshots.trees.find(index.tracked, directory)
        return self._nested[directory] is None or (tracked is not None and tracked.mode == TREE)
