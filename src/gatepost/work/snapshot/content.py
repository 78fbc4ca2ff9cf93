"""Reading a checkout's files as `git add --all` would, but by their content alone.

Every file is hashed here. One that has the id which git tracks needs nothing more. The others are
stored in the cheapest way that gives git's result: directly where git converts nothing, and
otherwise by `git update-index` on an index of our own.
"""

import os
import stat
from collections.abc import Container, Iterable, Sequence, Set
from pathlib import Path

from gatepost.core.error import GatepostError
from gatepost.git import Git
from gatepost.git.config.attributes import attributes, nul_separated
from gatepost.git.config.commands import is_true
from gatepost.git.entries import EXECUTABLE, FILE, GITLINK, SYMLINK, TREE, Entry, index_entries
from gatepost.work.snapshot import conversion
from gatepost.work.snapshot.chunks import LARGE
from gatepost.work.snapshot.deferred import DeferredFiles
from gatepost.work.snapshot.modes import FileModes, git_mode
from gatepost.work.snapshot.store import ObjectStore, batches
from gatepost.work.snapshot.trees import Listing

_ATTEMPTS = 3


def read_as_on_disk(store: ObjectStore, paths: Iterable[str]) -> Listing:
    """Store the files and links at exactly these paths, with the bytes and modes on disk."""
    disk = FileModes(store.git.cwd)
    found = {}
    for path in paths:
        status = disk.status(path)
        if status and stat.S_ISREG(status.st_mode):
            found[path] = Entry(f"{status.st_mode:o}", store.save(disk.prefix + path))
        elif status and stat.S_ISLNK(status.st_mode):
            target = os.fsencode(os.readlink(disk.prefix + path))
            found[path] = Entry(SYMLINK, store.put(b"blob", target))
    return found


def read_content(
    store: ObjectStore,
    paths: Sequence[str],
    tracked: Listing,
    sparse: Set[str],
    unfiltered: Container[str] = (),
    deferred: DeferredFiles | None = None,
) -> tuple[Listing, Listing]:
    """Store the files at or below `paths`, and return two listings of them.

    The first has every file as git would store it. The second has the files whose bytes or mode on
    disk differ from that. In the `unfiltered` files, git is known to convert only line endings.
    """
    deferred = deferred or DeferredFiles()
    for _ in range(_ATTEMPTS):
        try:
            with store.scratch() as scratch:
                reading = _Reading(store, scratch / "index", tracked, unfiltered, deferred)
                return reading.read(paths, sparse)
        except (GatepostError, OSError) as error:
            # A file can go while it is being read, say under a build in the background.
            last_error = error
    message = f"The checkout cannot be read: {last_error}"
    raise GatepostError("unreadable-checkout", message, "git status") from last_error


class _Reading:
    """One attempt to read part of a checkout."""

    def __init__(
        self,
        store: ObjectStore,
        index: Path,
        tracked: Listing,
        unfiltered: Container[str],
        deferred: DeferredFiles,
    ) -> None:
        self._store = store
        self._tracked = tracked
        self._unfiltered = unfiltered
        self._deferred = deferred
        self._git = store.git.using("core.sparseCheckout=false", GIT_INDEX_FILE=str(index))
        self._disk = FileModes(store.git.cwd)
        self._stored: Listing = {}  # as git would store them
        self._on_disk: Listing = {}  # the regular files, with their exact modes and bytes
        self._large: Listing = {}  # the large files that are not as git tracks them
        self._for_git: list[str] = []  # what only git can tell how to store

    def read(self, paths: Sequence[str], sparse: Set[str]) -> tuple[Listing, Listing]:
        for path in (*self._tracked, *self._untracked(paths)):
            self._look_at(path, sparse)
        self._save_plain_large_files()
        self._for_git += self._large.keys() - self._stored.keys()
        added = self._add_with_git(self._for_git)
        self._save_unconverted(added)

        stored = self._stored | added
        unconverted = {
            path: entry for path, entry in self._on_disk.items() if stored.get(path, entry) != entry
        }
        return stored, unconverted

    def _untracked(self, paths: Sequence[str]) -> list[str]:
        """Return the new files at or below some paths that git does not ignore."""
        listing = ("--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--")
        directories = [path or "." for path in paths if self._disk.is_directory(path)]
        files = [
            path
            for path in paths
            if path not in self._tracked and self._disk.mode(path) not in (None, TREE)
        ]
        found = []
        # The checkout's index is slow to load, and git needs it only to search a directory.
        for batch in batches(directories):
            found += self._store.git.fields(*listing, *batch)
        for batch in batches(files):
            found += self._git.fields(*listing, *batch)
        # A file that another user left here, say from a container, must not stop all work.
        return [
            path
            for path in (name.removesuffix("/") for name in found)
            if path in self._tracked
            or os.access(self._disk.prefix + path, os.R_OK, follow_symlinks=False)
        ]

    def _look_at(self, path: str, sparse: Set[str]) -> None:
        known = self._tracked.get(path)
        status = self._disk.status(path)
        mode = git_mode(status)
        if status is None or mode is None:
            if known and path in sparse:
                self._stored[path] = known
        elif mode == TREE:
            gitlink = self._gitlink(path, known)
            if gitlink:
                self._stored[path] = gitlink
        elif mode == SYMLINK:
            self._for_git.append(path)
        else:
            entry = Entry(mode, self._store.blob_id(self._disk.prefix + path))
            self._on_disk[path] = Entry(f"{status.st_mode:o}", entry.id)
            if entry == known:
                self._stored[path] = entry
            elif status.st_size >= LARGE:
                self._large[path] = entry
            elif known and known.mode == mode and self._store_directly(path, entry):
                self._stored[path] = entry
            else:
                self._for_git.append(path)

    def _gitlink(self, path: str, known: Entry | None) -> Entry | None:
        """Return the entry of a directory that is another repository, or is tracked as one."""
        if self._disk.has_git(path):
            inside = Git(self._git.cwd / path, self._git.env)
            head = inside.attempt("--git-dir=.git", "rev-parse", "HEAD")
            if not head.code:
                return Entry(GITLINK, head.text)
        return known if known and known.mode == GITLINK else None

    def _store_directly(self, path: str, entry: Entry) -> bool:
        """Store a file without starting git if git would not convert it, and say whether it was.

        An edit to such a file is the commonest change.
        """
        if path not in self._unfiltered:
            return False
        with open(self._disk.prefix + path, "rb") as file:
            content = file.read(LARGE)
        return b"\r" not in content and self._store.put(b"blob", content) == entry.id

    def _save_plain_large_files(self) -> None:
        """Store the large files that git would not convert, with the entries git would give."""
        if not self._large:
            return
        settings = self._git.settings()
        trusts_modes = is_true(settings.get("core.filemode", "true"))
        for path in conversion.stored_as_they_are(self._git, list(self._large), settings):
            mode, id = self._large[path]
            if not trusts_modes:
                known = self._tracked.get(path)
                mode = EXECUTABLE if known and known.mode == EXECUTABLE else FILE
            if not (self._deferred.defer(path) or self._store.large.renew(id)):
                id = self._save(path)
            self._stored[path] = Entry(mode, id)

    def _add_with_git(self, paths: Sequence[str]) -> Listing:
        """Have git store some files, and return their entries.

        Git is given each tracked entry first, since by some settings that decides a file's mode and
        line endings.
        """
        if not paths:
            return {}
        for batch in batches(paths):
            options = ["--add", "--replace"]
            for path in batch:
                if path in self._tracked:
                    options += ["--cacheinfo", *self._tracked[path], path]
            self._git.run("update-index", *options, "-z", "--stdin", stdin=nul_separated(batch))
        return index_entries(self._git)

    def _save_unconverted(self, added: Listing) -> None:
        """Store the bytes on disk of the files that git has stored in another form."""
        for path in added.keys() & self._on_disk.keys():
            id = self._on_disk[path].id
            if path in self._large:
                is_kept = self._store.large.renew(id) or self._share_with_lfs(path, id, added[path])
            else:
                is_kept = id == added[path].id
            if not is_kept:
                self._save(path)

    def _save(self, path: str) -> str:
        """Store a file's bytes and return their id, which is new if the file changed meanwhile."""
        id = self._store.save(self._disk.prefix + path)
        self._on_disk[path] = self._on_disk[path]._replace(id=id)
        return id

    def _share_with_lfs(self, path: str, id: str, pointer: Entry) -> bool:
        """Keep a file as a link to Git LFS's copy, and return whether there was one."""
        if pointer.id == id or attributes(self._git, [path], "filter")[path]["filter"] != "lfs":
            return False
        copy = self._store.lfs_file(pointer.id)
        return copy is not None and self._store.share(id, copy)
