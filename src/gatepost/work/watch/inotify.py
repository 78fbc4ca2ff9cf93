"""The monitor for Linux: one watch on each directory that git does not ignore."""

import errno
import os
from collections.abc import Sequence

from inotify_simple import flags

from gatepost.core.digest import digest
from gatepost.git.config.attributes import ignored
from gatepost.git.entries import TREE
from gatepost.git.move.disk import parents
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.index import Index
from gatepost.work.snapshot.modes import FileModes
from gatepost.work.watch import stamps
from gatepost.work.watch.monitor import EVERYTHING, outermost
from gatepost.work.watch.queues import Subscription

_CONTENT = flags.MODIFY | flags.CLOSE_WRITE | flags.ATTRIB
_NAMES = flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MOVE_SELF
_MASK = _CONTENT | _NAMES | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK


class Inotify:
    """A `Monitor` that has the kernel report each change."""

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
        paths = outermost(map(self._outermost_unwatched, paths))
        self._forget({path for path in paths if path in self._watched or path in self._blind})
        disk = FileModes(self._root)
        level = [path for path in paths if disk.is_directory(path)]
        while level:
            unwanted = ignored(self._snapshots.git, filter(None, level))
            deeper = []
            for directory in level:
                if directory not in unwanted or self._snapshots.trees.find(
                    index.tracked, directory
                ):
                    deeper += self._enter(directory, index)
            level = deeper
        return paths

    def _outermost_unwatched(self, path: str) -> str:
        """Return the outermost directory above a path that has no watch, or else the path."""
        return next((folder for folder in parents(path) if folder not in self._watched), path)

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
        """Remove the watches at or below some directories.

        A watch follows its directory through a move, and would go on reporting under the old name.
        """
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
        """Watch a directory, and return the directories in it that need a watch too.

        The watch comes before the listing, so that no directory can appear unnoticed.
        """
        try:
            watch = self._queue.add_watch(self._root / directory, _MASK)
            self._directories[watch] = directory
            self._watched.add(directory)
            with os.scandir(self._root / directory) as listing:
                is_directory = {
                    entry.name: entry.is_dir(follow_symlinks=False) for entry in listing
                }
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTDIR):
                self._blind.add(directory)
            return []
        if directory and ".git" in is_directory:
            self._nested[directory] = stamps.head(self._root / directory)
            if self._is_other_repository(directory, index):
                return []
        names = [name for name in is_directory if is_directory[name] and name != ".git"]
        return [os.path.join(directory, name) for name in names]

    def _is_other_repository(self, directory: str, index: Index) -> bool:
        """Return whether a snapshot holds only the HEAD of a directory that has a `.git`."""
        tracked = self._snapshots.trees.find(index.tracked, directory)
        tracks_files_inside = tracked is not None and tracked.mode == TREE
        return self._nested[directory] is not None and not tracks_files_inside
