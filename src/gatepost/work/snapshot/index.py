"""Reading a checkout's index without ever locking it, and filling private ones."""

import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from msgspec import Struct

from gatepost.git import Git
from gatepost.work.snapshot.store import Store
from gatepost.work.snapshot.trees import Entry, Listing


class Index(Struct, frozen=True):
    tree: str  # what a commit would hold; of a conflict, our side
    entries: Listing  # every tracked path, so also those in conflict and those only intended to be added
    sparse: frozenset[str]  # paths that git does not expect to find in the checkout
    conflicted: bool


def read_index(store: Store, file: Path) -> Index:
    with store.scratch() as scratch:
        with suppress(FileNotFoundError):
            shutil.copyfile(file, scratch / "index")
        git = store.git.with_index(scratch / "index")
        entries: Listing = {}
        sparse = set()
        conflicts: dict[str, bool] = {}  # whether our side has the path
        for record in git.fields("ls-files", "-z", "--stage", "-t"):
            facts, _, path = record.partition("\t")
            tag, mode, name, stage = facts.split()
            if stage != "3" or path not in conflicts:
                entries[path] = Entry(mode, name)
            if stage != "0":
                conflicts[path] = conflicts.get(path) or stage == "2"
            if tag == "S":
                sparse.add(path)
        if conflicts:
            git.run("update-index", "-z", "--force-remove", "--stdin", stdin=nul_separated(conflicts))
            enter(git, {path: entries[path] for path, ours in conflicts.items() if ours})
        return Index(git.text("write-tree", "--missing-ok"), entries, frozenset(sparse), bool(conflicts))


def enter(git: Git, entries: Mapping[str, Entry]) -> None:
    """Entries that are made this way have no stat data, so git trusts none of them without reading the file."""
    if entries:
        records = (f"{mode} {name}\t{path}" for path, (mode, name) in entries.items())
        git.run("update-index", "-z", "--index-info", stdin=nul_separated(records))


def staged(git: Git, *pathspecs: str) -> Listing:
    records = (record.partition("\t") for record in git.fields("ls-files", "-z", "--stage", "--", *pathspecs))
    return {path: Entry(*facts.split()[:2]) for facts, _, path in records}


def nul_separated(words: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{word}\0" for word in words))
