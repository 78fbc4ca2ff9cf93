"""The entries of a tree and of an index."""

import os
import re
import stat
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gatepost.git import Git

FILE = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
GITLINK = "160000"
FOLDER = "040000"
TREE = "40000"  # the same mode, as a tree object stores it
OURS = 2  # in a conflict, the stage that holds HEAD's version


class Entry(NamedTuple):
    """What a tree or an index holds at a path."""

    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("10")

    @property
    def permissions(self) -> int:
        return stat.S_IMODE(int(self.mode, 8))


class Index(NamedTuple):
    """An index, compared with the checkout."""

    entries: dict[str, Entry]
    clean: set[str]  # the paths whose files git has compared with their entries, and found the same


class IndexFlags(NamedTuple):
    """What an index says of its paths besides their content."""

    sparse: frozenset[str]  # those with `skip-worktree`
    unwatched: frozenset[str]  # those, and those with `assume-unchanged`
    has_conflicts: bool


def is_gitlink(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == GITLINK


def tree_entries(git: Git, *arguments: str) -> dict[str, Entry]:
    """Return what `git ls-tree` lists for these options, tree and paths."""
    records = _records(git, "ls-tree", "-z", *arguments)
    return {path: Entry(mode, object_id) for (mode, _, object_id), path in records}


def parse_tree(content: bytes, tree: str) -> dict[str, Entry]:
    """Return the entries of a tree object by name. `tree` is its id, which tells an id's size."""
    id_size = len(bytes.fromhex(tree))
    rows = re.findall(rb"(?s)0?(\d+) ([^\0]+)\0(.{%d})" % id_size, content)
    return {os.fsdecode(name): Entry(mode.decode(), raw_id.hex()) for mode, name, raw_id in rows}


def format_tree(entries: Mapping[str, Entry]) -> bytes:
    """Return the content of the tree object that has these entries."""
    # Git sorts a folder as though its name ended in a slash.
    named = sorted(
        (os.fsencode(f"{name}/" if entry.mode == TREE else name), entry)
        for name, entry in entries.items()
    )
    return b"".join(
        b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(object_id))
        for name, (mode, object_id) in named
    )


def file_sizes(git: Git, tree: str) -> dict[str, int]:
    """Return the size of every file and link in a tree."""
    records = _records(git, "ls-tree", "-r", "-z", "--long", "--full-tree", tree)
    return {path: int(size) for (*_, size), path in records if size.isdigit()}


def index_entries(git: Git) -> dict[str, Entry]:
    """Return the entries of the index. Of a conflict, that is its last stage."""
    records = _records(git, "ls-files", "-z", "--stage")
    return {path: Entry(mode, object_id) for (mode, object_id, _), path in records}


def conflicts(git: Git) -> dict[str, dict[int, Entry]]:
    """Return each unmerged path of the index, with its entries by stage."""
    found: dict[str, dict[int, Entry]] = {}
    for (mode, object_id, stage), path in _records(git, "ls-files", "-z", "--unmerged"):
        found.setdefault(path, {})[int(stage)] = Entry(mode, object_id)
    return found


def index_flags(git: Git) -> IndexFlags:
    """Return the flagged paths. Few are, so the listing is searched and never split."""
    listing = b"\0" + git.run("ls-files", "-z", "-v").stdout
    flagged = [
        (tag, os.fsdecode(path)) for tag, path in re.findall(rb"\0([Sa-z]) ([^\0]+)", listing)
    ]
    return IndexFlags(
        sparse=frozenset(path for tag, path in flagged if tag in b"Ss"),
        unwatched=frozenset(path for _, path in flagged),
        has_conflicts=b"\0M " in listing or b"\0m " in listing,
    )


def read_index(git: Git) -> Index:
    """Return the index. A file that git was told to skip or to assume unchanged is not clean."""
    index = Index({}, set())
    listing = ("ls-files", "-z", "-v", "--stage", "--modified")
    for (tag, mode, object_id, _), path in _records(git.using("core.fsmonitor=false"), *listing):
        index.entries[path] = Entry(mode, object_id)
        if tag == "H":
            index.clean.add(path)
        else:  # a modified file is listed a second time
            index.clean.discard(path)
    return index


def _records(git: Git, *command: str) -> Iterator[tuple[list[str], str]]:
    """Yield the words that a listing has about each path, and the path."""
    for record in git.fields(*command):
        words, _, path = record.partition("\t")
        yield words.split(), path
