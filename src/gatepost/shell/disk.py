"""The file system as a call would find it, with the call's own earlier changes laid over it."""

import os
import re
import stat
from collections.abc import Sequence
from fnmatch import fnmatchcase

from gatepost.shell import limits
from gatepost.shell.limits import Unreadable
from gatepost.shell.value import HOLE, Value

MAGIC = re.compile(r"[*?]|\[.{1,64}\]")


def within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def nearest_with(folder: str, *names: str) -> str:
    """The closest folder, from this one upwards, that holds one of the names. Empty if there is none."""
    while folder:
        if any(os.path.lexists(f"{folder}/{name}") for name in names):
            return folder
        folder = folder.rpartition("/")[0]
    return ""


def read_text(path: str) -> str | None:
    """A regular file's text, up to one byte past the limit. Devices and pipes are never opened."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            return None
        with open(path, "rb") as file:
            return (
                file.read(limits.SCRIPT_BYTES + 1)
                .decode("utf-8-sig", errors="replace")
                .replace("\r\n", "\n")
            )
    except OSError:
        return None


class Disk:
    def __init__(self, downloads: Sequence[str]) -> None:
        self.downloads = downloads  # of earlier calls
        self.downloads_used: set[str] = set()
        # packages, whose programs will be in the project's environment
        self.installed: set[str] = set()
        self.written: dict[str, Value] = {}
        self.folders: set[str] = set()
        self.links: dict[str, str] = {}
        self.moved: dict[str, str] = {}  # from the new place to the old
        self.read: set[str] = set()
        self._entries = 0
        self._resolved: dict[str, str] = {}

    def resolve(self, path: str, follow: bool = True) -> str:
        """Without `follow`, a link in the last place is the link itself, as for rm and mv."""
        if path.startswith(("/dev/", "/proc/")) and ".." not in path:
            return os.path.normpath(path)  # these links would lead to our own process
        for link, target in self.links.items():
            plain = os.path.normpath(path)
            if within(plain, link) and (follow or plain != link or path.endswith("/")):
                path = target + plain[len(link) :]
        folder, name = os.path.split(path)
        return (
            self._real(path)
            if follow or name in ("", ".", "..")
            else os.path.join(self._real(folder), name)
        )

    def _real(self, path: str) -> str:
        """As `os.path.realpath`, but the leading folders that a call's paths share are looked at only once."""
        if path not in self._resolved:
            folder, name = os.path.split(path)
            plain = (
                os.path.normpath(os.path.join(self._real(folder), name))
                if folder != path
                else os.path.realpath(path)
            )
            self._resolved[path] = os.path.realpath(plain) if os.path.islink(plain) else plain
        return self._resolved[path]

    def is_folder(self, path: str) -> bool:
        return path in self.folders or os.path.isdir(path)

    def is_downloaded(self, path: str) -> bool:
        earlier = [it for it in self.downloads if within(path, it) and path not in self.written]
        self.downloads_used.update(earlier)
        return bool(earlier) or any(
            it.downloaded and within(path, place) for place, it in self.written.items()
        )

    def content(self, path: str) -> Value:
        return self.written.get(path) or Value(HOLE, downloaded=self.is_downloaded(path), file=path)

    def glob(self, pattern: str, cwd: str) -> list[str]:
        if len(pattern) > limits.PATH_BYTES:
            raise Unreadable(f"a glob of more than {limits.PATH_BYTES:,} bytes")
        found = ["/" if pattern.startswith("/") else ""]
        for piece in filter(None, pattern.split("/")):
            if MAGIC.search(piece):
                found = [
                    os.path.join(it, name)
                    for it in found
                    for name in self._matches(os.path.join(cwd, it), piece)
                ]
            else:
                found = [os.path.join(it, piece) for it in found]
        ending = "/" if pattern.endswith("/") else ""
        paths = ((it + ending, os.path.join(cwd, it + ending)) for it in found)
        return [
            it
            for it, path in paths
            if os.path.lexists(path) or os.path.normpath(path) in self.written
        ]

    def _matches(self, folder: str, pattern: str) -> list[str]:
        try:
            names = set(os.listdir(folder))
        except OSError:
            names = set()
        self._entries += len(names) + 1
        if self._entries > limits.ENTRIES:
            raise Unreadable(f"globs over more than {limits.ENTRIES:,} files")
        names.update(
            os.path.basename(it)
            for it in self.written
            if os.path.dirname(it) == os.path.normpath(folder)
        )
        if "[[:" in pattern:
            pattern = re.sub(r"\[\[:\w+:\]\]", "?", pattern)
        pattern = pattern.replace("[^", "[!")
        return sorted(
            it for it in names if fnmatchcase(it, pattern) and (it[0] != "." or pattern[0] == ".")
        )
