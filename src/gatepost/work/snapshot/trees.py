"""Comparing and editing git trees, at a cost that follows the change and not the tree's size."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from gatepost.git import batch
from gatepost.git.entries import TREE, Entry, format_tree, parse_tree
from gatepost.work.snapshot.store import ObjectStore, gone

_CACHED_ENTRIES = 20_000

# One tree's entries by name, or files by path. In a snapshot's `disk`, a file has its exact mode,
# such as 100600.
Listing = dict[str, Entry]


class TreeChange(NamedTuple):
    """What two trees hold at a path. None means no file or link."""

    before: Entry | None
    after: Entry | None


class _Cache:
    """The trees that were read last. No listing is ever changed.

    A tree's id names its content, so one cache serves every checkout and thread.
    """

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
    """Reads the trees of a store and of its repository, and writes new ones to the store.

    A walk goes one level of directories at a time, so that it starts git at most once a level.
    """

    def __init__(self, store: ObjectStore) -> None:
        self._store = store

    def changes(self, before: str | None, after: str | None) -> dict[str, TreeChange]:
        """Return how two trees differ, by path and in order. A rename is two changes."""
        return self._changes(before, after, self._load)

    def differing(self, before: str | None, after: str | None) -> frozenset[str]:
        """Return the paths that may differ between two trees, even if part of one is lost.

        Where one side has lost a directory, those are all the paths that the other has in it.
        """
        return frozenset(self._changes(before, after, self._load_if_any))

    def find(self, tree: str, path: str) -> Entry | None:
        """Return what a tree holds at a path. The empty path is the root."""
        entry: Entry | None = Entry(TREE, tree)
        if not path:
            return entry
        for name in path.split("/"):
            if entry is None or entry.mode != TREE:
                return None
            entry = self._listing(entry.id).get(name)
        return entry

    def under(self, tree: str, paths: Iterable[str]) -> Listing:
        """Return the files at or below some paths. The empty path is the root."""
        files: Listing = {}
        found = {path: self.find(tree, path) for path in paths}
        level = [(path, entry) for path, entry in found.items() if entry]
        while level:
            directories = {}
            for path, entry in level:
                if entry.mode == TREE:
                    directories[f"{path}/" if path else ""] = entry.id
                else:
                    files[path] = entry
            listings = self._load(directories.values())
            level = [
                (prefix + name, entry)
                for prefix, id in directories.items()
                for name, entry in listings[id].items()
            ]
        return files

    def edit(self, tree: str, edits: Mapping[str, Entry | None]) -> str:
        """Store a tree with some paths changed, and return its id.

        None removes a path and all below it. A new entry displaces whatever is in its way.
        """
        if not edits:
            return tree
        return self._put(self._edited(self._listing(tree), edits))

    def root(self, tree_or_commit: str) -> str:
        """Return the id of a tree, or of a commit's tree."""
        return self._put(self._listing(tree_or_commit))

    def empty(self) -> str:
        return self._put({})

    def _changes(
        self,
        before: str | None,
        after: str | None,
        load: Callable[[Iterable[str]], dict[str, Listing]],
    ) -> dict[str, TreeChange]:
        if before == after:
            return {}
        changes = {}
        level = [("", before, after)]
        while level:
            listings = load(tree for _, *pair in level for tree in pair if tree)
            deeper = []
            for prefix, old_tree, new_tree in level:
                old = listings.get(old_tree or "", {})
                new = listings.get(new_tree or "", {})
                for name in {name for name, _ in old.items() ^ new.items()}:
                    old_file, old_below = _file_or_subtree(old.get(name))
                    new_file, new_below = _file_or_subtree(new.get(name))
                    if old_file or new_file:
                        changes[prefix + name] = TreeChange(old_file, new_file)
                    if old_below or new_below:
                        deeper.append((f"{prefix}{name}/", old_below, new_below))
            level = deeper
        return {path: changes[path] for path in sorted(changes)}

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

        subtrees = {name: _file_or_subtree(listing.get(name))[1] for name in deeper}
        listings = self._load(filter(None, subtrees.values()))
        for name, below in deeper.items():
            inner = self._edited(listings.get(subtrees[name] or "", {}), below)
            if inner:
                listing[name] = Entry(TREE, self._put(inner))
            elif subtrees[name]:
                del listing[name]
        return listing

    def _put(self, listing: Listing) -> str:
        tree = self._store.put(b"tree", format_tree(listing))
        _cache.add(tree, listing)
        return tree

    def _listing(self, tree: str) -> Listing:
        return self._load([tree])[tree]

    def _load(self, trees: Iterable[str]) -> dict[str, Listing]:
        wanted = set(trees)
        found = self._load_if_any(wanted)
        lost = wanted - found.keys()
        if lost:
            raise gone(min(lost))
        return found

    def _load_if_any(self, trees: Iterable[str]) -> dict[str, Listing]:
        """Return the trees that can be read: from the cache, or the store, or else by git."""
        found = {}
        elsewhere = []
        for tree in set(trees):
            listing = _cache.listings.get(tree)
            if listing is None:
                listing = stored_listing(self._store, tree)
                if listing is None:
                    elsewhere.append(tree)
                    continue
                _cache.add(tree, listing)
            found[tree] = listing

        names = [f"{tree}^{{tree}}" for tree in elsewhere]
        for tree, content in zip(elsewhere, batch.contents(self._store.git, names), strict=True):
            if content is not None:
                found[tree] = parse_tree(content, tree)
                _cache.add(tree, found[tree])
        return found


def stored_listing(store: ObjectStore, tree: str) -> Listing | None:
    """Return the entries of a tree that is in the store, and not only in the repository."""
    content = store.tree(tree)
    return None if content is None else parse_tree(content, tree)


def edits_between(old: Listing, new: Listing) -> dict[str, Entry | None]:
    """Return the edits that turn one set of files into another."""
    removed = dict.fromkeys(old.keys() - new.keys())
    return removed | {path: entry for path, entry in new.items() if old.get(path) != entry}


def _file_or_subtree(entry: Entry | None) -> tuple[Entry | None, str | None]:
    """Return an entry as a file or as the id of a subtree, with None for what it is not."""
    if entry and entry.mode == TREE:
        return None, entry.id
    return entry, None
