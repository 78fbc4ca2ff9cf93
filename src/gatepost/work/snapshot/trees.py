"""Comparing and editing git trees, at a cost that follows the change and not the size of the tree."""

import hashlib
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from gatepost.work.snapshot.store import Store, contents, records

FILE, EXECUTABLE, SYMLINK, GITLINK, TREE = "100644", "100755", "120000", "160000", "40000"
_CACHED_ENTRIES = 20_000


class Entry(NamedTuple):
    mode: str
    id: str


class Change(NamedTuple):
    before: Entry | None
    after: Entry | None


Listing = dict[str, Entry]


class _Cache:
    """A tree's id names its content, so one cache serves every checkout and thread. No listing is ever changed."""

    def __init__(self) -> None:
        self.listings: dict[str, Listing] = {}
        self._entries = 0

    def add(self, tree: str, listing: Listing) -> None:
        if self._entries > _CACHED_ENTRIES:
            self.listings, self._entries = {}, 0
        self.listings[tree] = listing
        self._entries += len(listing)


_cache = _Cache()


class Trees:
    def __init__(self, store: Store) -> None:
        self._store = store

    def changes(self, before: str | None, after: str | None) -> dict[str, Change]:
        """By path, in order. A rename is a removal and an addition."""
        changes = {}
        level = [("", before, after)] if before != after else []
        while level:
            listings = self._load(tree for _, *pair in level for tree in pair if tree)
            deeper = []
            for prefix, old_tree, new_tree in level:
                old, new = (listings[tree] if tree else {} for tree in (old_tree, new_tree))
                for name in {name for name, _ in old.items() ^ new.items()}:
                    pair = old.get(name), new.get(name)
                    old_below, new_below = (it.id if it and it.mode == TREE else None for it in pair)
                    if old_below or new_below:
                        deeper.append((f"{prefix}{name}/", old_below, new_below))
                    if any(files := [it if it and it.mode != TREE else None for it in pair]):
                        changes[prefix + name] = Change(*files)
            level = deeper
        return {path: changes[path] for path in sorted(changes)}

    def find(self, tree: str, path: str) -> Entry | None:
        entry: Entry | None = Entry(TREE, tree)
        for name in path.split("/") if path else ():
            if entry is None or entry.mode != TREE:
                return None
            entry = self._listing(entry.id).get(name)
        return entry

    def under(self, tree: str, paths: Iterable[str]) -> Listing:
        """The files at or below some paths. The empty path is the root."""
        files = {}
        for path in paths:
            entry = self.find(tree, path)
            if entry and entry.mode == TREE:
                prefix = f"{path}/" if path else ""
                for (mode, _, id), name in records(self._store.git, "ls-tree", "-r", "-z", "--full-tree", entry.id):
                    files[prefix + name] = Entry(mode, id)
            elif entry:
                files[path] = entry
        return files

    def edit(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """None removes a path and all below it. A new entry displaces a file or a directory that is in its way."""
        if not edits:
            return tree
        return self._put(self._edited(self._listing(tree), edits))

    def root(self, tree_or_commit: str) -> str:
        return self._put(self._listing(tree_or_commit))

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
        listings = self._load(subtrees.values())
        for name, below in deeper.items():
            if inner := self._edited(listings[subtrees[name]] if name in subtrees else {}, below):
                listing[name] = Entry(TREE, self._put(inner))
            elif name in subtrees:
                del listing[name]
        return listing

    def _put(self, listing: Listing) -> str:
        # Git sorts a directory as though its name ended in a slash.
        named = sorted((os.fsencode(f"{name}/" if it.mode == TREE else name), it) for name, it in listing.items())
        rows = (b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(id)) for name, (mode, id) in named)
        tree = self._store.put(b"tree", b"".join(rows))
        _cache.add(tree, listing)
        return tree

    def _listing(self, tree: str) -> Listing:
        return self._load([tree])[tree]

    def _load(self, trees: Iterable[str]) -> dict[str, Listing]:
        wanted = {tree: _cache.listings.get(tree) for tree in trees}
        found = {tree: listing for tree, listing in wanted.items() if listing is not None}
        missing = list(wanted.keys() - found.keys())
        for tree, content in zip(missing, contents(self._store.git, [f"{it}^{{tree}}" for it in missing]), strict=True):
            found[tree] = _parse(content, hashlib.new(self._store.algorithm).digest_size)
            _cache.add(tree, found[tree])
        return found


def edits_between(old: Listing, new: Listing) -> dict[str, Entry | None]:
    removed = dict.fromkeys(old.keys() - new.keys())
    return removed | {path: entry for path, entry in new.items() if old.get(path) != entry}


def parents(path: str) -> Iterator[str]:
    """The directories above a path, from the outermost, without the root."""
    return (path[:end] for end, letter in enumerate(path) if letter == "/")


def _parse(content: bytes, id_size: int) -> Listing:
    rows = re.findall(rb"(?s)0?(\d+) ([^\0]+)\0(.{%d})" % id_size, content)
    return {os.fsdecode(name): Entry(mode.decode(), id.hex()) for mode, name, id in rows}
