"""Comparing and editing git trees, at a cost that follows the change and not the size of the tree."""

import os
import re
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from gatepost.work.snapshot.store import ObjectStore, contents_if_any, gone

FILE = "100644"
EXECUTABLE = "100755"
SYMLINK = "120000"
GITLINK = "160000"
TREE = "40000"
_CACHED_ENTRIES = 20_000


class TreeEntry(NamedTuple):
    mode: str  # in octal; in a snapshot's `disk`, a file has its exact one, such as 100600
    id: str

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(int(self.mode, 8))

    @property
    def permissions(self) -> int:
        return stat.S_IMODE(int(self.mode, 8))


class TreeChange(NamedTuple):
    before: TreeEntry | None
    after: TreeEntry | None


Listing = dict[str, TreeEntry]


class _Cache:
    """A tree's id names its content, so one cache serves every checkout and thread. No listing is ever changed."""

    def __init__(self) -> None:
        self.listings: dict[str, Listing] = {}
        self._entries = 0

    def add(self, tree: str, listing: Listing) -> None:
        if self._entries > _CACHED_ENTRIES:
            self.listings = {}
            self._entries = 0
        self.listings[tree] = listing
        self._entries += len(listing)


_cache = _Cache()


class Trees:
    def __init__(self, store: ObjectStore) -> None:
        self._store = store

    def changes(self, before: str | None, after: str | None) -> dict[str, TreeChange]:
        """By path, in order. A rename is a removal and an addition."""
        return self._changes(before, after, self._load)

    def differing(self, before: str | None, after: str | None) -> frozenset[str]:
        """Returns the paths that may differ. Where one side has lost a directory, those are all that the other has."""
        return frozenset(self._changes(before, after, self._load_if_any))

    def _changes(
        self,
        before: str | None,
        after: str | None,
        load: Callable[[Iterable[str]], dict[str, Listing]],
    ) -> dict[str, TreeChange]:
        changes = {}
        level = [("", before, after)] if before != after else []
        while level:
            listings = load(tree for _, *pair in level for tree in pair if tree)
            deeper = []
            for prefix, old_tree, new_tree in level:
                old, new = (listings.get(tree or "", {}) for tree in (old_tree, new_tree))
                for name in {name for name, _ in old.items() ^ new.items()}:
                    pair = old.get(name), new.get(name)
                    old_below, new_below = (
                        entry.id if entry and entry.mode == TREE else None for entry in pair
                    )
                    if old_below or new_below:
                        deeper.append((f"{prefix}{name}/", old_below, new_below))
                    if any(
                        files := [entry if entry and entry.mode != TREE else None for entry in pair]
                    ):
                        changes[prefix + name] = TreeChange(*files)
            level = deeper
        return {path: changes[path] for path in sorted(changes)}

    def find(self, tree: str, path: str) -> TreeEntry | None:
        entry: TreeEntry | None = TreeEntry(TREE, tree)
        for name in path.split("/") if path else ():
            if entry is None or entry.mode != TREE:
                return None
            entry = self._listing(entry.id).get(name)
        return entry

    def under(self, tree: str, paths: Iterable[str]) -> Listing:
        """The files at or below some paths. The empty path is the root."""
        files: Listing = {}
        level = [(path, entry) for path in paths if (entry := self.find(tree, path))]
        while level:
            files.update((path, entry) for path, entry in level if entry.mode != TREE)
            directories = {
                f"{path}/" if path else "": entry.id for path, entry in level if entry.mode == TREE
            }
            listings = self._load(directories.values())
            level = [
                (prefix + name, entry)
                for prefix, id in directories.items()
                for name, entry in listings[id].items()
            ]
        return files

    def edit(self, tree: str, edits: Mapping[str, TreeEntry | None]) -> str:
        """None removes a path and all below it. A new entry displaces a file or a directory that is in its way."""
        if not edits:
            return tree
        return self._put(self._edited(self._listing(tree), edits))

    def root(self, tree_or_commit: str) -> str:
        return self._put(self._listing(tree_or_commit))

    def empty(self) -> str:
        return self._put({})

    def _edited(self, original: Listing, edits: Mapping[str, TreeEntry | None]) -> Listing:
        listing = dict(original)
        deeper: dict[str, dict[str, TreeEntry | None]] = defaultdict(dict)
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
                listing[name] = TreeEntry(TREE, self._put(inner))
            elif name in subtrees:
                del listing[name]
        return listing

    def _put(self, listing: Listing) -> str:
        # Git sorts a directory as though its name ended in a slash.
        named = sorted(
            (os.fsencode(f"{name}/" if entry.mode == TREE else name), entry)
            for name, entry in listing.items()
        )
        rows = (
            b"%s %s\0%s" % (mode.encode(), name.rstrip(b"/"), bytes.fromhex(id))
            for name, (mode, id) in named
        )
        tree = self._store.put(b"tree", b"".join(rows))
        _cache.add(tree, listing)
        return tree

    def _listing(self, tree: str) -> Listing:
        return self._load([tree])[tree]

    def _load(self, trees: Iterable[str]) -> dict[str, Listing]:
        wanted = set(trees)
        found = self._load_if_any(wanted)
        if lost := wanted - found.keys():
            raise gone(min(lost))
        return found

    def _load_if_any(self, trees: Iterable[str]) -> dict[str, Listing]:
        found = {}
        elsewhere = []
        for tree in set(trees):
            if (listing := _cache.listings.get(tree)) is not None:
                found[tree] = listing
            elif (listing := stored_listing(self._store, tree)) is not None:
                found[tree] = listing
                _cache.add(tree, listing)
            else:
                elsewhere.append(tree)
        names = [f"{tree}^{{tree}}" for tree in elsewhere]
        for tree, content in zip(elsewhere, contents_if_any(self._store.git, names), strict=True):
            if content is not None:
                found[tree] = _parse(content, tree)
                _cache.add(tree, found[tree])
        return found


def stored_listing(store: ObjectStore, tree: str) -> Listing | None:
    """Returns the entries of a tree that is in the store, and not only in the repository."""
    content = store.tree(tree)
    return None if content is None else _parse(content, tree)


def edits_between(old: Listing, new: Listing) -> dict[str, TreeEntry | None]:
    removed = dict.fromkeys(old.keys() - new.keys())
    return removed | {path: entry for path, entry in new.items() if old.get(path) != entry}


def parents(path: str) -> Iterator[str]:
    """The directories above a path, from the outermost, without the root."""
    return (path[:end] for end, letter in enumerate(path) if letter == "/")


def _parse(content: bytes, tree: str) -> Listing:
    id_size = len(bytes.fromhex(tree))
    rows = re.findall(rb"(?s)0?(\d+) ([^\0]+)\0(.{%d})" % id_size, content)
    return {os.fsdecode(name): TreeEntry(mode.decode(), id.hex()) for mode, name, id in rows}
