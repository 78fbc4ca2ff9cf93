"""Starting `setup` from what `keep` holds, where that gives what a fresh checkout would.

The set-up command runs for every commit. It may skip what it finds done, and so leave something
that was built from an older source. To tell, each run is watched: every file's access time is
zeroed first, so that afterwards the file system says what was read. What a run kept serves the next
only if

- no file that it read has changed, and no file is gone;
- it is for the same commit, if the run asked git about the commit, the index or the refs;
- the checks have changed none of it (what they added is removed);
- the next run lists again each folder that has gained an entry, and makes again all that lay outside `keep`.

Paths are bytes, relative to the checkout, since a name need not be text.
"""

import hashlib
import os
import shutil
import stat
from collections.abc import Callable, Collection, Iterable
from functools import cached_property

from msgspec import Struct

from gatepost.checkouts.access_times import mark_unread, was_read
from gatepost.checkouts.checkout import Checkout

_TOP = b"."
Mark = tuple[int, int, int, int]  # changes when a file does
Listing = dict[bytes, os.stat_result]


class SetUp(Struct, frozen=True):
    """What the set-up command has read and made in a checkout, since that was last empty."""

    sources: frozenset[bytes]  # all that was there before it ran, but for what was kept
    read: dict[bytes, bytes]  # each source file that it read, with a digest
    listed: frozenset[bytes]  # the source folders that it listed
    made: frozenset[bytes]  # outside `keep`
    # the patterns of `keep` under which it made something; others are the checks' caches
    filled: tuple[str, ...]
    built: dict[bytes, Mark]  # all that those patterns held when it ended
    asked_git: bool  # it read the commit, the index or the refs, which no source file shows


class WarmStart:
    """One run of the set-up command, in a checkout that holds a commit and what an `earlier` run left in `keep`."""

    def __init__(self, checkout: Checkout, keep: Collection[str], earlier: SetUp | None) -> None:
        self._checkout = checkout
        self._top = bytes(checkout.path)
        self._keep = keep
        self._earlier = earlier or SetUp(frozenset(), {}, frozenset(), frozenset(), (), {}, False)

    @cached_property
    def _kept(self) -> frozenset[bytes]:
        return self._matching(self._keep)

    @cached_property
    def _sources(self) -> Listing:
        return self._list([_TOP], skipping=self._kept)

    def is_possible(self) -> bool:
        """Remove what the checks added to the kept files, and return whether those still serve."""
        earlier = self._earlier
        return (
            self._restore_built()
            and earlier.sources <= self._sources.keys()
            and all(self._digest(path) == digest for path, digest in earlier.read.items())
        )

    def run(self, set_up: Callable[[], bool]) -> SetUp | None:
        """Run the command, which returns whether it asked git about the commit.

        Returns None if it left out something that it would have done in a fresh checkout.
        """
        earlier = self._earlier
        self._mark_sources_unread()
        asked_git = set_up()
        accessed = {path for path in self._sources if was_read(self._absolute(path))}
        self._checkout.restore_tracked()

        kept = self._matching(self._keep)
        present = frozenset(self._list([_TOP], skipping=kept))
        if not earlier.made <= present | kept:
            return None
        new_sources = self._sources.keys() - earlier.sources
        grown_folders = {os.path.dirname(path) or _TOP for path in new_sources}
        if not grown_folders & earlier.listed <= accessed:
            return None

        folders = {path for path in accessed if stat.S_ISDIR(self._sources[path].st_mode)}
        filled = [
            pattern
            for pattern in self._keep
            if pattern in earlier.filled or self._matching([pattern]) - self._kept
        ]
        built = self._list(self._matching(filled))
        return SetUp(
            sources=frozenset(self._sources),
            read=earlier.read | {path: self._digest(path) for path in accessed - folders},
            listed=earlier.listed | folders,
            made=present.difference(self._sources),
            filled=tuple(filled),
            built={path: _mark(status) for path, status in built.items()},
            asked_git=asked_git or earlier.asked_git,
        )

    def _matching(self, patterns: Collection[str]) -> frozenset[bytes]:
        if not patterns:
            return frozenset()
        return frozenset(map(os.fsencode, self._checkout.matching(patterns)))

    def _list(self, roots: Iterable[bytes], skipping: Collection[bytes] = ()) -> Listing:
        """List everything at or below some paths, but for `.git`. No link is followed."""
        found: Listing = {}
        waiting = list(roots)
        while waiting:
            path = waiting.pop()
            try:
                found[path] = os.lstat(self._absolute(path))
                if not stat.S_ISDIR(found[path].st_mode):
                    continue
                names = os.listdir(self._absolute(path))
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            for name in names:
                child = os.path.join(path, name).removeprefix(b"./")
                if name != b".git" and child not in skipping:
                    waiting.append(child)
        return found

    def _restore_built(self) -> bool:
        """Remove what was added to the built files. Returns False if any of those has changed."""
        built = self._earlier.built
        present = self._list(self._matching(self._earlier.filled))
        if any(path not in present or _mark(present[path]) != mark for path, mark in built.items()):
            return False
        added = present.keys() - built.keys()
        try:
            for path in sorted(added, reverse=True):
                remove = shutil.rmtree if stat.S_ISDIR(present[path].st_mode) else os.unlink
                remove(self._absolute(path))
        except OSError:
            return False
        if any(os.path.dirname(path) not in present for path in added):
            self._checkout.clean(self._keep)  # a folder may have stayed only for what it held
        return True

    def _mark_sources_unread(self) -> None:
        """Zero the sources' access times, and make them newer than all that was kept.

        So it is in a fresh checkout, and tools go by that: uv builds a project's extension again
        only when `pyproject.toml` or `setup.py` is newer.
        """
        # The file system's clock lags behind ours, and what is built next must not seem older than
        # its source.
        os.utime(self._top)
        now = os.stat(self._top).st_mtime_ns
        for path in self._sources:
            mark_unread(self._absolute(path), now)

    def _digest(self, path: bytes) -> bytes:
        """Return a digest of a file's mode and content, a link's target, or else nothing."""
        absolute = self._absolute(path)
        if os.path.islink(absolute):
            return os.readlink(absolute)
        if not os.path.isfile(absolute):
            return b""
        with open(absolute, "rb") as file:
            content = hashlib.file_digest(file, "sha256").digest()
        return b"%o %s" % (os.stat(absolute).st_mode, content)

    def _absolute(self, path: bytes) -> bytes:
        return os.path.join(self._top, path)


def _mark(status: os.stat_result) -> Mark:
    """Return what changes when a file does, or when a folder's mode does.

    The ctime is no guide, since a new hard link elsewhere moves it.
    """
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, 0, 0, 0
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns
