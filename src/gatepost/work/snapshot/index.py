"""Reading a checkout's index without ever locking it."""

import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from gatepost.git import entries
from gatepost.git.changes import intended_additions
from gatepost.git.config.attributes import nul_separated
from gatepost.work.snapshot.store import ObjectStore
from gatepost.work.snapshot.trees import Listing, Trees


class Index(Struct, frozen=True):
    """A checkout's index, as trees."""

    tree: str  # what a commit would hold; of a conflict, our side
    # a tree that also has the paths which only the other side has, or which are yet to be added
    tracked: str
    sparse: frozenset[str]  # paths that git does not expect to find in the checkout
    conflicted: bool


def copy_index(file: Path, folder: Path) -> str:
    """Copy an index into a folder, and return the copy's path. With no index, there is no copy.

    The copy keeps the mtime, by which git tells which files it has to read again.
    """
    copy = folder / "index"
    copy.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.copy2(file, copy)
    return str(copy)


def read_index(store: ObjectStore, trees: Trees, file: Path) -> Index:
    ours: Listing = {}
    conflicts: Listing = {}
    with store.scratch() as scratch:
        git = store.git.using(GIT_INDEX_FILE=copy_index(file, scratch))
        flags = entries.index_flags(git)
        if flags.has_conflicts:
            for path, stages in entries.conflicts(git).items():
                conflicts[path] = stages[max(stages)]
                if entries.OURS in stages:
                    ours[path] = stages[entries.OURS]
            # Git writes no tree while the index has conflicts.
            unmerged = nul_separated(conflicts)
            git.run("update-index", "-z", "--force-remove", "--stdin", stdin=unmerged)
        settled = git.text("write-tree", "--missing-ok")
        intended = intended_additions(git, settled)
    return Index(
        tree=trees.edit(settled, ours),
        tracked=trees.edit(settled, conflicts | ours | intended),
        sparse=flags.sparse,
        conflicted=bool(conflicts),
    )
