"""What a checkout holds at one time, as git trees.

A good order to read it in:

    store.py        where the objects are kept; chunks.py has the large files
    trees.py        comparing and editing trees
    index.py        reading the index
    content.py      reading the files, with modes.py, conversion.py and deferred.py
    this file       a whole snapshot
    expiry.py       deleting what nothing needs any more
"""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from pathlib import Path

from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.project.clone import Clone
from gatepost.work.snapshot.content import read_as_on_disk, read_content
from gatepost.work.snapshot.deferred import DeferredFiles
from gatepost.work.snapshot.index import Index, read_index
from gatepost.work.snapshot.store import ObjectStore
from gatepost.work.snapshot.trees import Listing, Trees, edits_between

VERSION = 1


class Snapshot(Struct, frozen=True, kw_only=True):
    """HEAD, the index and the files of a checkout."""

    head: str | None  # None while the branch is unborn
    index: str  # the tree that a commit would hold; of a conflict, our side
    tree: str  # all tracked and unignored files, as `git add --all` would store them
    # the same files with their exact modes and their bytes on disk, before any conversion or filter
    disk: str
    conflicted: bool = False

    @property
    def digest(self) -> str:
        record = {"version": VERSION, "head": self.head, "index": self.index, "tree": self.tree}
        return digest({**record, "conflicted": self.conflicted})


class Snapshots:
    """Snapshots of one checkout. Wherever a tree is asked for, a commit's id does too."""

    def __init__(self, clone: Clone) -> None:
        self.root = clone.root
        self.common = clone.common
        self.store = ObjectStore(clone)
        self.git = self.store.git
        self.trees = Trees(self.store)

    @cached_property
    def git_dir(self) -> Path:
        return Path(self.git.text("rev-parse", "--absolute-git-dir"))

    def take(self) -> Snapshot:
        """Return a snapshot. Every file is read afresh: no time stamp or flag in the index is
        trusted.
        """
        index = self.index()
        tree, disk = self.reread(index, [""], index.tracked, index.tracked)
        head = self.git.resolve("HEAD")
        return Snapshot(
            head=head, index=index.tree, tree=tree, disk=disk, conflicted=index.conflicted
        )

    def index(self) -> Index:
        return read_index(self.store, self.trees, self.git_dir / "index")

    def reread(
        self,
        index: Index,
        paths: Sequence[str],
        tree: str,
        disk: str,
        unfiltered: Container[str] = (),
        deferred: DeferredFiles | None = None,
    ) -> tuple[str, str]:
        """Return a snapshot's `tree` and `disk`, with all at or below some paths as it is now."""
        tracked = self.trees.under(index.tracked, paths)
        stored, unconverted = read_content(
            self.store, paths, tracked, index.sparse, unfiltered, deferred
        )

        def replaced(base: str, files: Listing) -> str:
            old = tracked if base == index.tracked else self.trees.under(base, paths)
            return self.trees.edit(base, edits_between(old, files))

        new_tree = replaced(tree, stored)
        if disk == tree and not unconverted:
            return new_tree, new_tree
        return new_tree, replaced(disk, stored | unconverted)

    def read_over(self, base: str, paths: Sequence[str]) -> str:
        """Return the tree `base` with just these paths as they are on disk."""
        tracked = self.trees.under(base, paths)
        stored, _ = read_content(self.store, paths, tracked, frozenset())
        return self.trees.edit(base, edits_between(tracked, stored))

    def read_disk(self, paths: Iterable[str]) -> Listing:
        """Store the files and links at exactly these paths, ignored or not.

        Their entries are returned as a snapshot's `disk` would have them.
        """
        return read_as_on_disk(self.store, paths)

    def show_to_git(self, tree: str) -> None:
        """Let git itself read a tree's files. It cannot read the large ones in their chunks."""
        changes = self.trees.changes(self.git.resolve("HEAD"), tree)
        ids = {after.id for _, after in changes.values() if after and after.is_file}
        for id in ids:
            self.store.discard_if_damaged(id)
        self.store.show_to_git(ids)

    def tree_of(self, commit: str | None) -> str:
        """Return a commit's tree, or the empty one for an unborn branch."""
        return self.git.tree_of(commit) if commit else self.trees.empty()

    def overlay(self, base: str, source: str, paths: Iterable[str]) -> str:
        """Return the tree `base` with these files as in `source`, or removed where it has none."""
        changes = self.trees.changes(base, source)
        edits = {path: changes[path].after for path in paths if path in changes}
        if not edits:
            return self.tree_of(base)
        if len(edits) == len(changes):
            return self.trees.root(source)
        return self.trees.edit(base, edits)
