"""Listing one folder of a commit, without starting another git."""

import os
from enum import Enum

from gatepost.git import Git


class EntryKind(Enum):
    """What a name in a folder stands for."""

    FILE = "file"
    FOLDER = "folder"
    LINK = "link"
    SUBMODULE = "submodule"


_KINDS = {0o04: EntryKind.FOLDER, 0o12: EntryKind.LINK, 0o16: EntryKind.SUBMODULE}


def entries_of(git: Git, tree_name: str) -> dict[str, EntryKind]:
    """Return the kind of each entry of a tree such as `HEAD:src`, or nothing if it is no tree."""
    tree = git.objects.read(tree_name)
    if tree is None or tree.kind != "tree":
        return {}
    entries = {}
    position = 0
    while position < len(tree.content):
        # An entry is a mode, a space, a name, a NUL, and an id in binary.
        end = tree.content.index(b"\0", position)
        mode, _, name = tree.content[position:end].partition(b" ")
        entries[os.fsdecode(name)] = _KINDS.get(int(mode, 8) >> 12, EntryKind.FILE)
        position = end + 1 + len(tree.id) // 2
    return entries
