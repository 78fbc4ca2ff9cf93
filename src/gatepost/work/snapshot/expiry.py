"""Removing from the store what nothing needs any more."""

import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from gatepost.git.entries import TREE
from gatepost.work.snapshot.store import ObjectStore
from gatepost.work.snapshot.trees import stored_listing


def prune(
    store: ObjectStore, before: float, *, whole: Iterable[str], outlines: Iterable[str]
) -> None:
    """Delete what was last written before some time.

    The trees in `whole` stay with their files' bytes. Of those in `outlines` only the names and ids
    stay, which is enough to compare them with other trees.
    """
    trees, blobs = _reached(store, whole)
    needed = trees | blobs | _reached(store, outlines)[0]
    store.large.prune(needed, before)
    for file in store.objects.glob("??/*"):
        if file.parent.name + file.name not in needed and _is_older(file, before):
            file.unlink(missing_ok=True)
    # A pack holds only copies of large files, made for git to read.
    for file in store.objects.glob("pack/*"):
        if _is_older(file, before):
            file.unlink(missing_ok=True)
    for folder in store.folder.glob("scratch-*"):
        if _is_older(folder, before):
            shutil.rmtree(folder, ignore_errors=True)


def _reached(store: ObjectStore, roots: Iterable[str]) -> tuple[set[str], set[str]]:
    """Return the trees and the blobs below some trees.

    A tree that only the repository has needs nothing of ours, so it is not entered.
    """
    trees = set(roots)
    blobs = set[str]()
    waiting = list(trees)
    while waiting:
        for entry in (stored_listing(store, waiting.pop()) or {}).values():
            if entry.mode != TREE:
                blobs.add(entry.id)
            elif entry.id not in trees:
                trees.add(entry.id)
                waiting.append(entry.id)
    return trees, blobs


def _is_older(path: Path, before: float) -> bool:
    with suppress(FileNotFoundError):
        return path.stat().st_mtime < before
    return False
