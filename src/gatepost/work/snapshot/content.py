"""Reading a checkout's files as `git add --all` would, but by their content alone."""

import os
import stat
from collections.abc import Container, Sequence, Set
from pathlib import Path

from gatepost.core.error import GatepostError
from gatepost.git import Git
from gatepost.work.snapshot.store import Store, batches, nul_separated, records
from gatepost.work.snapshot.trees import EXECUTABLE, FILE, GITLINK, SYMLINK, TREE, Entry, Listing

_ATTEMPTS = 3
_LARGEST_HELD = 1024 * 1024


class Disk:
    """What stands at each path. As for git, nothing stands behind a symlink."""

    def __init__(self, root: Path) -> None:
        self.prefix = f"{root}/"
        self._directories = {"": True}

    def mode(self, path: str) -> str | None:
        if not self.is_directory(path.rpartition("/")[0]):
            return None
        try:
            bits = os.lstat(self.prefix + path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if stat.S_ISREG(bits):
            return EXECUTABLE if bits & stat.S_IXUSR else FILE
        return TREE if stat.S_ISDIR(bits) else SYMLINK if stat.S_ISLNK(bits) else None

    def is_directory(self, path: str) -> bool:
        if path not in self._directories:
            self._directories[path] = self.mode(path) == TREE
        return self._directories[path]

    def has_git(self, path: str) -> bool:
        return os.path.lexists(f"{self.prefix}{path}/.git")


def read_content(
    store: Store, paths: Sequence[str], tracked: Listing, sparse: Set[str], unfiltered: Container[str] = ()
) -> tuple[Listing, Listing]:
    """The files at or below `paths` as git would store them, and those of them whose bytes on disk differ from that.

    `unfiltered` are files in which git is known to convert nothing but line endings.
    """
    attempts = _ATTEMPTS
    while True:
        try:
            with store.scratch() as scratch:
                return _Reading(store, scratch / "index", unfiltered).read(paths, tracked, sparse)
        except (GatepostError, OSError) as error:
            # A file can go while it is being read, say under a build in the background.
            if not (attempts := attempts - 1):
                message = f"The checkout cannot be read: {error}"
                raise GatepostError("unreadable-checkout", message, "git status") from error


class _Reading:
    def __init__(self, store: Store, index: Path, unfiltered: Container[str]) -> None:
        self._store = store
        self._unfiltered = unfiltered
        self._git = store.git.using("core.sparseCheckout=false", GIT_INDEX_FILE=str(index))
        self._disk = Disk(store.git.cwd)

    def read(self, paths: Sequence[str], tracked: Listing, sparse: Set[str]) -> tuple[Listing, Listing]:
        stored: Listing = {}
        changed: Listing = {}  # as they lie on disk
        for path in (*tracked, *self._untracked(paths, tracked)):
            known = tracked.get(path)
            # A file that another user left here, say from a container, is not ours and must not stop all work.
            if not (known or os.access(self._disk.prefix + path, os.R_OK, follow_symlinks=False)):
                continue
            mode = self._disk.mode(path)
            if mode is None:
                if known and path in sparse:
                    stored[path] = known
            elif mode == TREE:
                if link := self._gitlink(path, known):
                    stored[path] = link
            else:
                entry = Entry(mode, "" if mode == SYMLINK else self._store.blob_id(self._disk.prefix + path))
                as_it_is = entry == known or (known and known.mode == mode and self._store_directly(path, entry))
                (stored if as_it_is else changed)[path] = entry
        added = self._add(list(changed), tracked)
        converted = {path: it for path, it in added.items() if path in changed and changed[path].id not in ("", it.id)}
        return stored | added, self._unconverted(converted)

    def _store_directly(self, path: str, entry: Entry) -> bool:
        """The commonest change, an edit to a file that git does not convert, is stored without starting git."""
        if entry.mode == SYMLINK or path not in self._unfiltered:
            return False
        with open(self._disk.prefix + path, "rb") as file:
            content = file.read(_LARGEST_HELD)
        return len(content) < _LARGEST_HELD and b"\r" not in content and self._store.put(b"blob", content) == entry.id

    def _untracked(self, paths: Sequence[str], tracked: Listing) -> list[str]:
        listing = ("--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--")
        directories = [path or "." for path in paths if self._disk.is_directory(path)]
        files = [it for it in paths if it not in tracked and self._disk.mode(it) not in (None, TREE)]
        # Only in a directory does git need the checkout's index, which is slow to load, to tell what is new.
        found = [path for batch in batches(directories) for path in self._store.git.fields(*listing, *batch)]
        found += [path for batch in batches(files) for path in self._git.fields(*listing, *batch)]
        return [path.removesuffix("/") for path in found]

    def _gitlink(self, path: str, known: Entry | None) -> Entry | None:
        inside = Git(self._git.cwd / path, self._git.env)
        if self._disk.has_git(path) and not (head := inside.attempt("--git-dir=.git", "rev-parse", "HEAD")).code:
            return Entry(GITLINK, head.text)
        return known if known and known.mode == GITLINK else None

    def _add(self, paths: Sequence[str], tracked: Listing) -> Listing:
        """The tracked entry decides about a file's mode and line endings where git's settings say so."""
        if not paths:
            return {}
        for batch in batches(paths):
            known = (word for path in batch if path in tracked for word in ("--cacheinfo", *tracked[path], path))
            self._git.run("update-index", "--add", "--replace", *known, "-z", "--stdin", stdin=nul_separated(batch))
        return {path: Entry(mode, id) for (mode, id, _), path in records(self._git, "ls-files", "-z", "--stage")}

    def _unconverted(self, converted: Listing) -> Listing:
        """Git LFS has already kept its own files' bytes."""
        own = sorted(converted.keys() - large_files(self._git, list(converted)))
        hashing = ("hash-object", "-w", "--no-filters", "--")
        ids = (id for batch in batches(own) for id in self._git.text(*hashing, *batch).split())
        return {path: Entry(converted[path].mode, id) for path, id in zip(own, ids, strict=True)}


def large_files(git: Git, paths: Sequence[str]) -> set[str]:
    if not paths:
        return set()
    fields = git.run("check-attr", "-z", "--stdin", "filter", stdin=nul_separated(paths)).text.split("\0")
    return {path for path, value in zip(fields[:-1:3], fields[2::3], strict=True) if value == "lfs"}
