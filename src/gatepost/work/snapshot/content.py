"""Reading a checkout's files as `git add --all` would, but by their content alone."""

import os
import re
import stat
from collections.abc import Callable, Container, Iterable, Sequence, Set
from pathlib import Path

from gatepost.core.error import GatepostError
from gatepost.git import Git
from gatepost.work.snapshot import conversion
from gatepost.work.snapshot.chunks import LARGE
from gatepost.work.snapshot.store import ObjectStore, batches, contents, nul_separated, records
from gatepost.work.snapshot.trees import (
    EXECUTABLE,
    FILE,
    GITLINK,
    SYMLINK,
    TREE,
    Listing,
    TreeEntry,
)

_ATTEMPTS = 3


class FileModes:
    """What stands at each path. As for git, nothing stands behind a symlink."""

    def __init__(self, root: Path) -> None:
        self.prefix = f"{root}/"
        self._directories = {"": True}

    def mode(self, path: str) -> str | None:
        """Returns the mode that git would record."""
        return _git_mode(self.status(path))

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


def _git_mode(status: os.stat_result | None) -> str | None:
    if status is None:
        return None
    if stat.S_ISREG(status.st_mode):
        return EXECUTABLE if status.st_mode & stat.S_IXUSR else FILE
    return {stat.S_IFDIR: TREE, stat.S_IFLNK: SYMLINK}.get(stat.S_IFMT(status.st_mode))


class Unsaved:
    """The large files that a snapshot has only named, because the call that it was taken for cannot touch them."""

    def __init__(self) -> None:
        self._paths: set[str] = set()
        self._is_wanted: Callable[[str], bool] = every_file

    def want(self, is_wanted: Callable[[str], bool]) -> set[str]:
        """Say which files are to be saved from now on. Returns those that have to be read again for that."""
        self._is_wanted = is_wanted
        due = set(filter(is_wanted, self._paths))
        self._paths -= due
        return due

    def pass_over(self, path: str) -> bool:
        """Returns whether a file may stay unsaved, and remembers it if so."""
        if self._is_wanted(path):
            return False
        self._paths.add(path)
        return True


def every_file(path: str) -> bool:
    return True


def read_as_on_disk(store: ObjectStore, paths: Iterable[str]) -> Listing:
    """Store the files and links at exactly these paths, with their bytes and modes as they are on disk."""
    disk = FileModes(store.git.cwd)
    found = {}
    for path in paths:
        status = disk.status(path)
        if status and stat.S_ISREG(status.st_mode):
            found[path] = TreeEntry(f"{status.st_mode:o}", store.save(disk.prefix + path))
        elif status and stat.S_ISLNK(status.st_mode):
            found[path] = TreeEntry(
                SYMLINK, store.put(b"blob", os.fsencode(os.readlink(disk.prefix + path)))
            )
    return found


def read_content(
    store: ObjectStore,
    paths: Sequence[str],
    tracked: Listing,
    sparse: Set[str],
    unfiltered: Container[str] = (),
    unsaved: Unsaved | None = None,
) -> tuple[Listing, Listing]:
    """The files at or below `paths` as git would store them, and those of them whose bytes or mode on disk differ.

    `unfiltered` are files in which git is known to convert nothing but line endings.
    """
    attempts = _ATTEMPTS
    while True:
        try:
            with store.scratch() as scratch:
                return _Reading(store, scratch / "index", unfiltered, unsaved or Unsaved()).read(
                    paths, tracked, sparse
                )
        except (GatepostError, OSError) as error:
            # A file can go while it is being read, say under a build in the background.
            if not (attempts := attempts - 1):
                message = f"The checkout cannot be read: {error}"
                raise GatepostError("unreadable-checkout", message, "git status") from error


class _Reading:
    def __init__(
        self, store: ObjectStore, index: Path, unfiltered: Container[str], unsaved: Unsaved
    ) -> None:
        self._unsaved = unsaved
        self._store = store
        self._unfiltered = unfiltered
        self._git = store.git.using("core.sparseCheckout=false", GIT_INDEX_FILE=str(index))
        self._disk = FileModes(store.git.cwd)
        self._large: Listing = {}  # the large files that are not as git tracks them

    def read(
        self, paths: Sequence[str], tracked: Listing, sparse: Set[str]
    ) -> tuple[Listing, Listing]:
        stored: Listing = {}
        changed: list[str] = []
        on_disk: Listing = {}  # the regular files
        for path in (*tracked, *self._untracked(paths, tracked)):
            known = tracked.get(path)
            # A file that another user left here, say from a container, is not ours and must not stop all work.
            if not (known or os.access(self._disk.prefix + path, os.R_OK, follow_symlinks=False)):
                continue
            status = self._disk.status(path)
            mode = _git_mode(status)
            if status is None or mode is None:
                if known and path in sparse:
                    stored[path] = known
            elif mode == TREE:
                if link := self._gitlink(path, known):
                    stored[path] = link
            elif mode == SYMLINK:
                changed.append(path)
            else:
                entry = TreeEntry(mode, self._store.blob_id(self._disk.prefix + path))
                on_disk[path] = TreeEntry(f"{status.st_mode:o}", entry.id)
                if status.st_size >= LARGE and entry != known:
                    self._large[path] = entry
                elif entry == known or (
                    known and known.mode == mode and self._store_directly(path, entry)
                ):
                    stored[path] = entry
                else:
                    changed.append(path)
        plain = self._save_plain_large_files(tracked)
        added = self._add([*changed, *(self._large.keys() - plain.keys())], tracked)
        for path, entry in plain.items():
            on_disk[path] = on_disk[path]._replace(id=entry.id)
        for path, id in self._save_unconverted(added, on_disk).items():
            on_disk[path] = on_disk[path]._replace(id=id)
        stored |= plain | added
        return stored, {
            path: entry for path, entry in on_disk.items() if stored.get(path, entry) != entry
        }

    def _store_directly(self, path: str, entry: TreeEntry) -> bool:
        """The commonest change, an edit to a file that git does not convert, is stored without starting git."""
        if path not in self._unfiltered:
            return False
        with open(self._disk.prefix + path, "rb") as file:
            content = file.read(LARGE)
        return b"\r" not in content and self._store.put(b"blob", content) == entry.id

    def _save_plain_large_files(self, tracked: Listing) -> Listing:
        """Store the large files that git would not convert, and return the entries that git would give them."""
        if not self._large:
            return {}
        settings = self._git.settings()
        trusts_modes = conversion.is_on(settings, "core.filemode", default=True)
        saved = {}
        for path in conversion.stored_as_they_are(self._git, list(self._large), settings):
            mode, id = self._large[path]
            if not trusts_modes:
                mode = EXECUTABLE if path in tracked and tracked[path].mode == EXECUTABLE else FILE
            if not (self._unsaved.pass_over(path) or self._store.large.renew(id)):
                id = self._store.save(self._disk.prefix + path)
            saved[path] = TreeEntry(mode, id)
        return saved

    def _untracked(self, paths: Sequence[str], tracked: Listing) -> list[str]:
        listing = ("--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--")
        directories = [path or "." for path in paths if self._disk.is_directory(path)]
        files = [
            path
            for path in paths
            if path not in tracked and self._disk.mode(path) not in (None, TREE)
        ]
        # Only in a directory does git need the checkout's index, which is slow to load, to tell what is new.
        found = [
            path
            for batch in batches(directories)
            for path in self._store.git.fields(*listing, *batch)
        ]
        found += [path for batch in batches(files) for path in self._git.fields(*listing, *batch)]
        return [path.removesuffix("/") for path in found]

    def _gitlink(self, path: str, known: TreeEntry | None) -> TreeEntry | None:
        inside = Git(self._git.cwd / path, self._git.env)
        if (
            self._disk.has_git(path)
            and not (head := inside.attempt("--git-dir=.git", "rev-parse", "HEAD")).code
        ):
            return TreeEntry(GITLINK, head.text)
        return known if known and known.mode == GITLINK else None

    def _add(self, paths: Sequence[str], tracked: Listing) -> Listing:
        """The tracked entry decides about a file's mode and line endings where git's settings say so."""
        if not paths:
            return {}
        for batch in batches(paths):
            known = (
                word
                for path in batch
                if path in tracked
                for word in ("--cacheinfo", *tracked[path], path)
            )
            self._git.run(
                "update-index",
                "--add",
                "--replace",
                *known,
                "-z",
                "--stdin",
                stdin=nul_separated(batch),
            )
        return {
            path: TreeEntry(mode, id)
            for (mode, id, _), path in records(self._git, "ls-files", "-z", "--stage")
        }

    def _save_unconverted(self, added: Listing, on_disk: Listing) -> dict[str, str]:
        """Store the bytes on disk of the files that git may have converted. Returns the ids of those stored now."""
        saved = {}
        for path in added.keys() & on_disk.keys():
            id = on_disk[path].id
            if path in self._large:
                is_kept = self._store.large.renew(id) or self._share_with_lfs(path, id, added[path])
            else:
                is_kept = id == added[path].id
            if not is_kept:
                saved[path] = self._store.save(self._disk.prefix + path)
        return saved

    def _share_with_lfs(self, path: str, id: str, pointer: TreeEntry) -> bool:
        if pointer.id == id or not large_files(self._git, [path]):
            return False
        oid = re.search(
            rb"(?m)^oid sha256:([0-9a-f]{64})$", next(contents(self._git, [pointer.id]))
        )
        return oid is not None and self._store.share_with_lfs(id, oid[1].decode())


def large_files(git: Git, paths: Sequence[str]) -> set[str]:
    """Returns those that are Git LFS's."""
    return {
        path
        for path, values in conversion.attributes(git, paths, "filter").items()
        if values["filter"] == "lfs"
    }
