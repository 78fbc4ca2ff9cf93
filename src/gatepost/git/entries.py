"""The entries of trees and of an index."""

from typing import NamedTuple

from gatepost.git import Git
from gatepost.git.changes import GITLINK, RAW, Version, parse

SYMLINK = "120000"
EXECUTABLE = "100755"


class Entry(NamedTuple):
    mode: str
    id: str


class Difference(NamedTuple):
    old: Entry | None
    new: Entry | None


class Index(NamedTuple):
    entries: dict[str, Entry]
    clean: set[str]  # the paths whose files git has compared with their entries, and found the same


def is_gitlink(entry: Entry | None) -> bool:
    return entry is not None and entry.mode == GITLINK


def differences(git: Git, old: str, new: str) -> dict[str, Difference]:
    """Return how two trees differ, by path."""
    changes = parse(git.fields("diff-tree", *RAW, "--no-renames", old, new))
    return {
        change.path: Difference(_entry(change.before), _entry(change.after)) for change in changes
    }


def _entry(version: Version | None) -> Entry | None:
    return Entry(version.mode, version.id) if version else None


def read_index(git: Git) -> Index:
    """Return the index. A file that git was told to skip or to assume unchanged does not count as clean."""
    index = Index({}, set())
    for record in git.using("core.fsmonitor=false").fields(
        "ls-files", "-z", "-v", "--stage", "--modified"
    ):
        details, _, path = record.partition("\t")
        tag, mode, object_id, _ = details.split()
        index.entries[path] = Entry(mode, object_id)
        if tag == "H":
            index.clean.add(path)
        else:  # a modified file is listed a second time
            index.clean.discard(path)
    return index
