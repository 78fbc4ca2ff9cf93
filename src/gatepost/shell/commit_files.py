"""A commit's files, as a program in a checkout of it would find them."""

import posixpath
from functools import cached_property

from gatepost.git import Git
from gatepost.git.blobs import is_large
from gatepost.git.trees import EntryKind, entries_of
from gatepost.shell.disk import within
from gatepost.shell.sources import decoded

# Where the commit seems to be checked out. No disk has this folder, nor the ones just above it.
ROOT = "/gatepost-commit/of/the/repository"
_MOST_LINKS = 40  # as on Linux


class CommitFiles:
    """A `FileSource` that holds one commit at `ROOT`, and nothing else."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self._commit = commit
        self._folders: dict[str, dict[str, EntryKind]] = {}
        self._texts: dict[str, str | None] = {}
        self.links_followed: set[str] = set()

    @cached_property
    def paths(self) -> list[str]:
        """The path of every file."""
        names = self._git.fields("ls-tree", "-r", "-z", "--full-tree", "--name-only", self._commit)
        return [f"{ROOT}/{name}" for name in names]

    def text(self, path: str) -> str | None:
        path = self._real(path)
        return self._content(path) if self._kind(path) is EntryKind.FILE else None

    def exists(self, path: str) -> bool:
        folder, name = posixpath.split(posixpath.normpath(path))
        return self._kind(posixpath.join(self._real(folder), name)) is not None

    def is_file(self, path: str) -> bool:
        return self._kind(self._real(path)) is EntryKind.FILE

    def is_folder(self, path: str) -> bool:
        return self._kind(self._real(path)) is EntryKind.FOLDER

    def names_in(self, folder: str) -> list[str]:
        return list(self._entries(self._real(folder)))

    def behind_link(self, path: str) -> str:
        return self._real(path)

    def _real(self, path: str) -> str:
        """Return a path with its links resolved, and add those to `links_followed`."""
        real = "/"
        pending = path.split("/")[::-1]
        links = 0
        while pending:
            step = posixpath.normpath(posixpath.join(real, pending.pop()))
            if links == _MOST_LINKS or self._kind(step) is not EntryKind.LINK:
                real = step
                continue
            links += 1
            self.links_followed.add(step)
            target = self._content(step) or ""
            if target.startswith("/"):
                real = "/"
            pending += target.split("/")[::-1]
        return real

    def _kind(self, path: str) -> EntryKind | None:
        if path == ROOT:
            return EntryKind.FOLDER
        folder, name = posixpath.split(path)
        return self._entries(folder).get(name)

    def _entries(self, folder: str) -> dict[str, EntryKind]:
        if not within(folder, ROOT):
            return {}
        if folder not in self._folders:
            self._folders[folder] = entries_of(self._git, self._object_name(folder))
        return self._folders[folder]

    def _content(self, path: str) -> str | None:
        if path not in self._texts:
            name = self._object_name(path)
            blob = None if is_large(self._git, name) else self._git.objects.read(name)
            self._texts[path] = decoded(blob.content) if blob else None
        return self._texts[path]

    def _object_name(self, path: str) -> str:
        return f"{self._commit}:{path[len(ROOT) + 1 :]}"
