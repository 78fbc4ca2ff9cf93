"""A commit's files, as a program in its checkout would find them."""

import os
import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from functools import cache

from gatepost.git import Git
from gatepost.git.blobs import is_large, start_of

_MOST_LINKS = 40  # as on Linux


class CommittedFiles:
    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self._commit = commit
        self.text: Callable[[str], str] = cache(
            lambda path: (git.blob(commit, path) or b"").decode("utf-8-sig", errors="replace")
        )
        self._folder = cache(lambda path: git.objects.read(f"{commit}:{path}"))
        self._all = cache(
            lambda: git.fields("ls-tree", "-r", "-z", "--full-tree", "--name-only", commit)
        )

    def script(self, path: str) -> str:
        """The text of a file that is run. Of a large one, such as a compiled program, only the start is read."""
        name = f"{self._commit}:{path}"
        if not path.startswith("../") and is_large(self._git, name):
            return start_of(self._git, name).decode("utf-8-sig", errors="replace")
        return self.text(path)

    def matching(self, pattern: str) -> list[str]:
        return (
            [it for it in self._all() if fnmatchcase(it, pattern)]
            if re.search(r"[*?[]", pattern)
            else [pattern]
        )

    def way_to(self, path: str) -> list[str]:
        """The symbolic links that a path leads through, and last the path that it comes to."""
        links: list[str] = []
        while len(links) < _MOST_LINKS and (link := self._first_link(path)):
            links.append(link)
            path = join(posixpath.dirname(link), self.text(link) + path.removeprefix(link))
        return [*links, path]

    def _first_link(self, path: str) -> str | None:
        folder = ""
        for name in path.split("/"):
            if name in ("", "..") or not (tree := self._folder(folder)) or tree.kind != "tree":
                break
            folder = posixpath.join(folder, name)
            # an entry starts with its mode and its name
            if b"120000 %b\0" % os.fsencode(name) in tree.content:
                return folder
        return None


def join(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path
