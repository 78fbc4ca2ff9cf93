"""Where a session works. Facts are read when they are asked for, so that most calls run no git."""

import os
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from pathlib import Path

from msgspec import Struct

from gatepost.actions.rating.paths import is_in, patterns
from gatepost.core.data import PACKAGE
from gatepost.git import Git
from gatepost.project.clone import TARGET_SETTING
from gatepost.shell.disk import nearest_with, within
from gatepost.shell.repository import common_directory, current_branch
from gatepost.shell.sources import read_text
from gatepost.system.places import Places

_STATUS = (
    "status",
    "--porcelain",
    "-z",
    "--no-renames",
    "--ignored=matching",
    "--untracked-files=all",
)
_NO_MONITOR = "core.fsmonitor=false"  # a repository's own command is not run on behalf of an agent
_GIT_SECONDS = 5
_SINGLE_LOOKS = 4  # after git has been asked about this many paths, it is asked once about all


class UncommittedPath(Struct, frozen=True):
    """A path whose content git could not bring back."""

    path: str
    code: str  # as in `git status --porcelain`

    @property
    def tracked(self) -> bool:
        return self.code not in ("??", "!!")

    @property
    def ignored(self) -> bool:
        return self.code == "!!"

    @property
    def conflicted(self) -> bool:
        return self.code in ("UU", "AA", "UD", "DU")


class Workspaces:
    """One for each process."""

    def __init__(self, places: Places, env: Mapping[str, str]) -> None:
        self.places = places
        self.env = env
        self.git = Git(places.home, env)
        self.home = os.path.realpath(places.home)
        self.own = tuple(os.path.realpath(it) for it in (places.config, places.state, places.cache))
        self.checkouts = os.path.realpath(places.checkouts)
        self.package = str(PACKAGE.resolve())
        self.scratch = tuple(
            {os.path.realpath(it) for it in (*patterns("scratch"), env.get("TMPDIR") or "/tmp")}
            - {"/", self.home}
        )
        self.target = lru_cache(maxsize=256)(self._target)

    def at(self, cwd: str) -> "Workspace":
        return Workspace(self, os.path.realpath(cwd))

    def _target(self, root: str, *_version: int) -> str:
        return self.git.at(Path(root)).settings().get(TARGET_SETTING, "")


class Workspace:
    """One for each decision: it remembers what it has read."""

    def __init__(self, user: Workspaces, cwd: str) -> None:
        self.user = user
        self.home = user.home
        self.repository = nearest_with(cwd, ".git")
        root = (
            self.repository if self.repository and not within(self.home, self.repository) else cwd
        )
        shared = root in user.scratch or within(self.home, root)
        self.root = (
            "" if shared or (root != self.repository and is_in("system", root, self.home)) else root
        )
        self._changes: dict[str, list[UncommittedPath]] = {}

    @cached_property
    def common(self) -> str:
        return common_directory(self.repository)

    @cached_property
    def linked(self) -> list[str]:
        """The clone's other checkouts."""
        if not self.repository or self.root != self.repository:
            return []
        folder = f"{self.common}/worktrees"
        pointers = [
            read_text(f"{folder}/{it}/gitdir")
            for it in (os.listdir(folder) if os.path.isdir(folder) else ())
        ]
        markers = [
            self.common,
            *(os.path.join(folder, "name", it.strip()) for it in pointers if it),
        ]
        return [os.path.realpath(os.path.dirname(it)) for it in markers if it.endswith("/.git")]

    @cached_property
    def target(self) -> str:
        """Empty until `gatepost init` has run."""
        with suppress(FileNotFoundError, NotADirectoryError):
            if self.repository and b"gatepost" in Path(self.common, "config").read_bytes().lower():
                version = os.stat(f"{self.common}/config")
                return self.user.target(
                    self.repository, version.st_mtime_ns, version.st_ino, version.st_size
                )
        return ""

    def branch_of(self, checkout: str) -> str:
        name = current_branch(checkout)
        return (self.user.git.at(Path(checkout)).current_branch() or "") if name is None else name

    def checkout_of(self, path: str) -> str:
        """The root of the part of the workspace that a path is in. Empty if it is outside."""
        if self.root and within(path, self.root):
            return self.root
        return next(
            (it for it in self.linked if within(path, it) and not within(it, self.user.checkouts)),
            "",
        )

    def is_scratch(self, path: str) -> bool:
        """In a temporary folder, but not in that part of one where the workspace or the home is kept."""
        for folder in (it for it in self.user.scratch if within(path, it)):
            top = f"{folder}/{path[len(folder) + 1 :].partition('/')[0]}".rstrip("/")
            if top == folder or not any(within(it, top) for it in (self.home, self.root) if it):
                return True
        return False

    def changes(self, path: str) -> list[UncommittedPath] | None:
        """What is uncommitted at or under a path. None where no repository keeps it."""
        root = nearest_with(path, ".git")
        if not root or within(self.home, root):
            return None
        if path in self._changes or len(self._changes) < _SINGLE_LOOKS:
            return self._status(path, root)
        return [
            it for it in self._status(root, root) if within(it.path, path) or within(path, it.path)
        ]

    def _status(self, path: str, root: str) -> list[UncommittedPath]:
        if path not in self._changes:
            options = ("-c", _NO_MONITOR, *_STATUS, "--", _pathspec(path, root))
            listed = os.fsdecode(
                self.user.git.at(Path(root)).run(*options, timeout=_GIT_SECONDS).stdout
            )
            entries = (it for it in listed.split("\0") if it and it[:2] not in (" D", "D "))
            self._changes[path] = [
                UncommittedPath(f"{root}/{it[3:].rstrip('/')}", it[:2]) for it in entries
            ]
        return self._changes[path]

    def upstream(self, branch: str) -> str:
        """As `REMOTE/BRANCH`. Empty if the branch follows anything but its namesake on a remote."""
        found = self._ask("for-each-ref", "--format=%(upstream)", f"refs/heads/{branch}")
        found = found or f"refs/remotes/origin/{branch}"
        name = found.removeprefix("refs/remotes/")
        return name if name != found and name.partition("/")[2] == branch else ""

    def is_ahead(self, branch: str, upstream: str) -> bool:
        return (
            self._ask("rev-list", "--count", f"refs/remotes/{upstream}..refs/heads/{branch}", "--")
            != "0"
        )

    def _ask(self, *words: str) -> str:
        done = self.user.git.at(Path(self.repository)).attempt(*words, timeout=_GIT_SECONDS)
        return os.fsdecode(done.stdout).strip()

    def tracked(self, path: str) -> list[str]:
        root = nearest_with(path, ".git")
        if not root or not os.path.isdir(path):
            return []
        names = self.user.git.at(Path(root)).fields(
            "-c", _NO_MONITOR, "ls-files", "-z", "--", _pathspec(path, root)
        )
        return [f"{root}/{it}" for it in names]


def _pathspec(path: str, root: str) -> str:
    return f":(literal){os.path.relpath(path, root)}"
