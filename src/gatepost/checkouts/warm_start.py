"""Starting `setup` from what `keep` holds, where that gives what a fresh checkout would.

The set-up command runs for every commit. It may skip what it finds done, and so leave something that was built from
an older source. To tell, each run is watched: every file's access time is zeroed first, so that afterwards the file
system says what was read. What a run kept serves the next only if

- no file that it read has changed, and no file is gone;
- the checks have changed none of it (what they added is removed);
- the next run lists again each folder that has gained an entry, and makes again all that lay outside `keep`.

Paths are bytes, relative to the checkout, since a name need not be text.
"""

import hashlib
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from pathlib import Path

from msgspec import Struct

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


class WarmStart:
    """One run of the set-up command, in a checkout that holds a commit and what an `earlier` run left in `keep`."""

    def __init__(self, checkout: Checkout, keep: Collection[str], earlier: SetUp | None) -> None:
        self._checkout = checkout
        self._top = bytes(checkout.path)
        self._keep = keep
        self._earlier = earlier or SetUp(frozenset(), {}, frozenset(), frozenset(), (), {})

    @cached_property
    def _kept(self) -> frozenset[bytes]:
        return self._matching(self._keep)

    @cached_property
    def _sources(self) -> Listing:
        return self._list([_TOP], skipping=self._kept)

    def is_possible(self) -> bool:
        """Whether what was kept still fits the sources, once what the checks added to it is removed."""
        earlier = self._earlier
        return (
            self._restore_built()
            and earlier.sources <= self._sources.keys()
            and all(self._digest(path) == digest for path, digest in earlier.read.items())
        )

    def run(self, set_up: Callable[[], None]) -> SetUp | None:
        """Run the command. Returns None if it left out something that it would have done in a fresh checkout."""
        earlier = self._earlier
        self._zero_access_times()
        set_up()
        accessed = {path for path in self._sources if self._was_accessed(path)}
        self._checkout.restore_tracked()
        kept = self._matching(self._keep)
        present = frozenset(self._list([_TOP], skipping=kept))
        grown = {os.path.dirname(path) or _TOP for path in self._sources.keys() - earlier.sources}
        if not (earlier.made <= present | kept and grown & earlier.listed <= accessed):
            return None
        folders = {path for path in accessed if stat.S_ISDIR(self._sources[path].st_mode)}
        filled = [
            pattern
            for pattern in self._keep
            if pattern in earlier.filled or self._matching([pattern]) - self._kept
        ]
        return SetUp(
            sources=frozenset(self._sources),
            read=earlier.read | {path: self._digest(path) for path in accessed - folders},
            listed=earlier.listed | folders,
            made=present.difference(self._sources),
            filled=tuple(filled),
            built={
                path: _mark(status) for path, status in self._list(self._matching(filled)).items()
            },
        )

    def _matching(self, patterns: Collection[str]) -> frozenset[bytes]:
        return frozenset(map(os.fsencode, self._checkout.matching(patterns) if patterns else ()))

    def _list(self, roots: Iterable[bytes], skipping: Collection[bytes] = ()) -> Listing:
        """Everything at or below some paths. No link is followed, and the checkouts' own `.git` is left out."""
        found: Listing = {}
        waiting = list(roots)
        while waiting:
            path = waiting.pop()
            try:
                found[path] = os.lstat(self._absolute(path))
                names = (
                    os.listdir(self._absolute(path)) if stat.S_ISDIR(found[path].st_mode) else []
                )
            except (FileNotFoundError, NotADirectoryError, PermissionError):
                continue
            children = (
                os.path.join(path, name).removeprefix(b"./") for name in names if name != b".git"
            )
            waiting += (child for child in children if child not in skipping)
        return found

    def _restore_built(self) -> bool:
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

    def _zero_access_times(self) -> None:
        """The sources also become newer than all that was kept, as in a fresh checkout.

        Tools go by that: uv builds a project's extension again only when `pyproject.toml` or `setup.py` is newer.
        """
        # The file system's clock lags behind ours, and what is built next must not seem older than its source.
        os.utime(self._top)
        now = os.stat(self._top).st_mtime_ns
        for path in self._sources:
            os.utime(self._absolute(path), ns=(0, now), follow_symlinks=False)

    def _was_accessed(self, path: bytes) -> bool:
        try:
            return os.lstat(self._absolute(path)).st_atime_ns != 0
        except OSError:
            return True

    def _digest(self, path: bytes) -> bytes:
        """Of a file's mode and content. Empty if it is neither a file nor a link."""
        absolute = self._absolute(path)
        if os.path.islink(absolute):
            return os.readlink(absolute)
        if not os.path.isfile(absolute):
            return b""
        with open(absolute, "rb") as file:
            return b"%o %s" % (
                os.stat(absolute).st_mode,
                hashlib.file_digest(file, "sha256").digest(),
            )

    def _absolute(self, path: bytes) -> bytes:
        return os.path.join(self._top, path)


def records_reads(folder: Path) -> bool:
    """Whether the file system keeps access times, which one that is mounted with `noatime` does not."""
    with tempfile.TemporaryFile(dir=folder) as probe:
        os.write(probe.fileno(), b"x")
        os.utime(probe.fileno(), ns=(0, time.time_ns()))
        os.pread(probe.fileno(), 1, 0)
        return os.fstat(probe.fileno()).st_atime_ns != 0


def _mark(status: os.stat_result) -> Mark:
    """A folder changes only with its mode. The ctime is no guide, since a new hard link elsewhere moves it."""
    if stat.S_ISDIR(status.st_mode):
        return status.st_mode, 0, 0, 0
    return status.st_mode, status.st_ino, status.st_size, status.st_mtime_ns
