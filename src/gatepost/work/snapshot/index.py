"""Reading a checkout's index without ever locking it."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from gatepost.work.snapshot.store import ObjectStore, nul_separated, records
from gatepost.work.snapshot.trees import Listing, TreeEntry, Trees

_OURS = "2"


class Index(Struct, frozen=True):
    tree: str  # what a commit would hold; of a conflict, our side
    # a tree that also has the paths which only the other side has, or which are yet to be added
    tracked: str
    sparse: frozenset[str]  # paths that git does not expect to find in the checkout
    conflicted: bool


def copy_index(file: Path, folder: Path) -> str:
    """The copy keeps the mtime, by which git tells what it has to read again. With no index, there is no copy."""
    copy = folder / "index"
    copy.unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        shutil.copy2(file, copy)
    return str(copy)


def read_index(store: ObjectStore, trees: Trees, file: Path) -> Index:
    with store.scratch() as scratch:
        git = store.git.using(GIT_INDEX_FILE=copy_index(file, scratch))
        tagged = b"\0" + git.run("ls-files", "-z", "-t").stdout
        sparse = frozenset(map(os.fsdecode, re.findall(rb"\0S ([^\0]+)", tagged)))
        ours: Listing = {}
        conflicts: Listing = {}
        if b"\0M " in tagged:
            for (mode, id, stage), path in records(git, "ls-files", "-z", "--unmerged"):
                conflicts[path] = TreeEntry(mode, id)
                if stage == _OURS:
                    ours[path] = conflicts[path]
            git.run(
                "update-index", "-z", "--force-remove", "--stdin", stdin=nul_separated(conflicts)
            )
        settled = git.text("write-tree", "--missing-ok")
        fields = git.fields(
            "diff-index", "--cached", "-z", "--ita-visible-in-index", "--diff-filter=A", settled
        )
    intended = {
        path: TreeEntry(*facts.split()[1:4:2])
        for facts, path in zip(fields[::2], fields[1::2], strict=True)
    }
    return Index(
        trees.edit(settled, ours),
        trees.edit(settled, conflicts | ours | intended),
        sparse,
        bool(conflicts),
    )
