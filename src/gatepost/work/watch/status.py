"""The monitor for where there is no inotify: `git status` on a copy of the index, sped up by git's fsmonitor."""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import ExitStack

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
        if (version := stamps.version(self._original)) != self._version:
            self._copy_index()
            self._version = version
        # With optional locks, git keeps the fsmonitor's token and its cache of untracked files in the copy.
        status = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=dirty")
        records = self._git.using(GIT_OPTIONAL_LOCKS="1").run(*status).text.split("\0")[:-1]
        self._reported = self._hidden | {record[3:].removesuffix("/") for record in records}
        return earlier | self._reported

    def follow(self, paths: Sequence[str], index: Index) -> Sequence[str]:
        return paths

    def _copy_index(self) -> None:
        copy_index(self._original, self._folder)
        tagged = b"\0" + self._git.run("ls-files", "-z", "-v").stdout
        self._hidden = set(map(os.fsdecode, re.findall(rb"\0[Sa-z] ([^\0]+)", tagged)))
