"""What kind of thing stands at a path in a checkout, in git's terms."""

import os
import stat
from pathlib import Path

from gatepost.git.entries import EXECUTABLE, FILE, SYMLINK, TREE


class FileModes:
    """Looks at a checkout's paths. As for git, nothing stands behind a symlink."""

    def __init__(self, root: Path) -> None:
        self.prefix = f"{root}/"
        self._directories = {"": True}

    def mode(self, path: str) -> str | None:
        """Return the mode that git would record for a path, if it would record one."""
        return git_mode(self.status(path))

    def status(self, path: str) -> os.stat_result | None:
        if not self.is_directory(path.rpartition("/")[0]):
            return None
        try:
            return os.lstat(self.prefix + path)
        except (FileNotFoundError, NotADirectoryError):
            return None

    def is_directory(self, path: str) -> bool:
        if path not in self._directories:
            self._directories[path] = self.mode(path) == TREE
        return self._directories[path]

    def has_git(self, path: str) -> bool:
        return os.path.lexists(f"{self.prefix}{path}/.git")


def git_mode(status: os.stat_result | None) -> str | None:
    """Return git's mode for a file, a link or a directory, and None for anything else."""
    if status is None:
        return None
    if stat.S_ISREG(status.st_mode):
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
    return {stat.S_IFDIR: TREE, stat.S_IFLNK: SYMLINK}.get(stat.S_IFMT(status.st_mode))
