"""The monitor for where there is no inotify: `git status` on a copy of the index, sped up by git's fsmonitor."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack

from gatepost.git.checkout.status import status
from gatepost.git.entries import index_flags
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.index import Index, copy_index
from gatepost.work.watch import stamps

_SETTINGS = (
    f"core.fsmonitor={sys.platform == 'darwin'}",
    "core.untrackedCache=true",
    "core.trustCtime=true",
    "core.checkStat=default",
    "status.showUntrackedFiles=all",
)


class StatusMonitor:
    """A `Monitor` that asks git what differs from HEAD now, or did the last time."""

    def __init__(self, snapshots: Snapshots) -> None:
        self._original = snapshots.git_dir / "index"
        self._scratch = ExitStack()
        self._folder = self._scratch.enter_context(snapshots.store.scratch())
        self._git = snapshots.git.using(*_SETTINGS, GIT_INDEX_FILE=str(self._folder / "index"))
        self._version: object = None
        self._hidden: set[str] = set()  # paths that the index tells git not to look at
        self._reported: set[str] = set()

    def close(self) -> None:
        self._scratch.close()

    def touched(self) -> set[str]:
        earlier = self._reported
        version = stamps.version(self._original)
        if version != self._version:
            copy_index(self._original, self._folder)
            self._hidden = set(index_flags(self._git).unwatched)
            self._version = version
        # With optional locks, git keeps the fsmonitor's token and its untracked cache in the copy.
        reported = status(self._git.using(GIT_OPTIONAL_LOCKS="1"), "--ignore-submodules=dirty")
        self._reported = self._hidden | {entry.path for entry in reported}
        return earlier | self._reported

    def follow(self, paths: Sequence[str], index: Index) -> Sequence[str]:
        return paths
