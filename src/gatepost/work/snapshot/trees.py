"""Comparing and editing git trees, at a cost that follows the change and not the size of the tree."""

import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gatepost.core.error import GatepostError
from gatepost.work.snapshot.store import Store

FILE, EXECUTABLE, SYMLINK, GITLINK, TREE = "100644", "100755", "120000", "160000", "40000"
_CACHED_TREES = 2048


class Entry(NamedTuple):
    mode: str
    id: str


class Change(NamedTuple):
    before: Entry | None
    after: Entry | None


Listing = dict[str, Entry]


class Trees:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._listings: dict[str, Listing] = {}

    def changes(self, before: str, after: str) -> dict[str, Change]:
        """By path. A rename is a removal and an addition."""
        if before == after:
            return {}
        fields = self._store.git.fields(
            "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", before, after
        )
        changes = {}
        for record, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = record[1:].split()
            changes[path] = Change(_entry(old_mode, old), _entry(new_mode, new))
        return changes

    def find(self, tree: str, path: str) -> Entry | None:
        entry: Entry | None = Entry(TREE, tree)
        for name in path.split("/"):
            if entry is None or entry.mode != TREE:
                return None
            entry = self._listing(entry.id).get(name)
        return entry

    def under(self, tree: str, path: str) -> Listing:
        """The file at a path, or all the files below it."""
        entry = self.find(tree, path)
        if entry is None or entry.mode != TREE:
            return {path: entry} if entry else {}
        return {f"{path}/{name}": it for name, it in self.files(entry.id)}

    def files(self, tree: str) -> Iterator[tuple[str, Entry]]:
        for record in self._store.git.fields("ls-tree", "-r", "-z", tree):
            facts, _, path = record.partition("\t")
            mode, _, name = facts.split()
            yield path, Entry(mode, name)

    def edit(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """None removes a path and all below it. A new entry displaces a file or a directory that is in its way."""
        if not edits:
            return tree
        return self._put(self._edited(self._listing(tree), edits))

    def empty(self) -> str:
        return self._put({})

    def _edited(self, original: Listing, edits: Mapping[str, Entry | None]) -> Listing:
        listing = dict(original)
        deeper: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for path, entry in edits.items():
            name, _, rest = path.partition("/")
            if rest:
                deeper[name][rest] = entry
            elif entry:
                listing[name] = entry
            else:
                listing.pop(name, None)
        subtrees = {name: it.id for name in deeper if (it := listing.get(name)) and it.mode == TREE}
        self._load(subtrees.values())
        for name, below in deeper.items():
            if inner := self._edited(self._listing(subtrees[name]) if name in subtrees else {}, below):
                listing[name] = Entry(TREE, self._put(inner))
            elif name in subtrees:
                del listing[name]
        return listing

    def _put(self, listing: Listing) -> str:
        # Git sorts a directory as though its name ended in a slash.
        records = sorted(
            (os.fsencode(name + "/" if mode == TREE else name), os.fsencode(f"{mode} {name}\0") + bytes.fromhex(id))
            for name, (mode, id) in listing.items()
        )
        tree = self._store.put_tree(b"".join(record for _, record in records))
        self._remember({tree: listing})
        return tree

    def _listing(self, tree: str) -> Listing:
        known = self._listings.get(tree)
        return self._load([tree])[tree] if known is None else known

    def _load(self, trees: Iterable[str]) -> dict[str, Listing]:
        loaded: dict[str, Listing] = {}
        if missing := [tree for tree in trees if tree not in self._listings]:
            request = "".join(f"{tree}^{{tree}}\n" for tree in missing).encode()
            stream = io.BytesIO(self._store.git.run("cat-file", "--batch", stdin=request).stdout)
            loaded = {tree: _parse(tree, stream) for tree in missing}
            self._remember(loaded)
        return loaded

    def _remember(self, listings: Mapping[str, Listing]) -> None:
        if len(self._listings) > _CACHED_TREES:
            self._listings = {}
        self._listings.update(listings)


def _entry(mode: str, name: str) -> Entry | None:
    return Entry(mode, name) if int(mode) else None


def _parse(tree: str, stream: io.BytesIO) -> Listing:
    header = stream.readline().split()
    if header[1] != b"tree":
        raise GatepostError("snapshot-gone", f"The snapshot's tree {tree} is no longer stored.", "gatepost work status")
    content = stream.read(int(header[2]) + 1)[:-1]
    records = re.findall(rb"(?s)0?(\d+) ([^\0]+)\0(.{%d})" % (len(header[0]) // 2), content)
    return {os.fsdecode(name): Entry(mode.decode(), id.hex()) for mode, name, id in records}
