"""Working out what taking back some calls would do to the files as they are now."""

import os
import stat
from collections.abc import Sequence

from msgspec import Struct

from gatepost.git.config.attributes import ignored
from gatepost.git.entries import GITLINK, Entry
from gatepost.git.move import disk
from gatepost.git.move.disk import parents
from gatepost.ledger.clone.undo import Checkpoint
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.trees import TreeChange
from gatepost.work.undo.pointers import with_real_content

_LARGEST_MERGED = 4 * 1024 * 1024  # git holds the three versions in memory, several times over


class Reversal(Struct, frozen=True, kw_only=True):
    """What an undo would do. Nothing in the checkout has been changed yet."""

    changes: dict[str, TreeChange]  # from the present to the result
    calls: list[int]  # those that have a part in the changes, oldest first
    seen: disk.Found  # the files as they were just before they were saved
    conflicts: list[str]  # paths where the result drops a later change which could not be merged
    left: set[str]  # paths that no checkpoint can speak for
    only_copies: list[str]  # kept as a call left them, since what they were made from is gone
    lost: list[str]  # left as they are, since the content to put there is gone


def reverse(
    snapshots: Snapshots, checkpoints: Sequence[Checkpoint], *, spare_only_copies: bool
) -> Reversal:
    """Save the files that some calls changed, and return what would become of those files.

    The checkpoints are given newest first, and are reversed one after the other.
    """
    steps = [(checkpoint, _changes(snapshots, checkpoint)) for checkpoint in checkpoints]
    seen: disk.Found = {}
    for path in {path for _, changes in steps for path in changes}:
        seen |= disk.file_at(snapshots.root, path)
    present = snapshots.read_disk(sorted(seen))

    result: dict[str, Entry | None] = dict(present)
    reversed_paths: dict[int, set[str]] = {}
    conflicts: set[str] = set()
    left: set[str] = set()
    only_copies: set[str] = set()
    for checkpoint, changes in steps:
        existing = {path for path, entry in result.items() if entry}
        unsure = _unsure(snapshots, checkpoint, changes, existing)
        left |= unsure | set(checkpoint.beyond.changed)
        paths = changes.keys() - unsure
        if spare_only_copies:
            spared = existing.intersection(checkpoint.beyond.only_copies) - unsure
            only_copies |= spared
            paths -= spared
        reversed_paths[checkpoint.id] = paths
        for path in paths:
            result[path], is_clean = _reversed(snapshots, result.get(path), changes[path])
            if not is_clean:
                conflicts.add(path)

    differing = {path: result[path] for path in sorted(result) if result[path] != present.get(path)}
    stored = snapshots.store.sizes({entry.id for entry in differing.values() if entry})
    lost = {path for path, entry in differing.items() if entry and entry.id not in stored}
    changes = {
        path: TreeChange(present.get(path), entry)
        for path, entry in differing.items()
        if path not in lost
    }
    return Reversal(
        changes=changes,
        calls=sorted(id for id, paths in reversed_paths.items() if not paths.isdisjoint(changes)),
        seen=seen,
        conflicts=sorted(conflicts & changes.keys()),
        left=left - changes.keys(),
        only_copies=sorted(only_copies),
        lost=sorted(lost),
    )


def _changes(snapshots: Snapshots, checkpoint: Checkpoint) -> dict[str, TreeChange]:
    changes = snapshots.trees.changes(checkpoint.before, checkpoint.after)
    if not checkpoint.started:  # 0.1.0 and 0.2.0 did not record that time
        return with_real_content(snapshots, changes)
    return changes


def _unsure(
    snapshots: Snapshots, checkpoint: Checkpoint, changes: dict[str, TreeChange], existing: set[str]
) -> set[str]:
    """Return the paths that an undo has to leave alone.

    Those are submodules, and files that may have entered or left the snapshot only because the call
    changed what git ignores.
    """
    links = {
        path
        for path, change in changes.items()
        if any(entry and entry.mode == GITLINK for entry in change)
    }
    if checkpoint.undoes:
        return links
    doubtful = (existing & changes.keys()).difference(checkpoint.beyond.origins)
    entered = [path for path in doubtful if changes[path].before is None]
    gone = [path for path in doubtful if changes[path].after is None]
    return (
        links
        | _ignored_in(snapshots, checkpoint.before, entered)
        | _ignored_in(snapshots, checkpoint.after, gone)
    )


def _ignored_in(snapshots: Snapshots, tree: str, paths: Sequence[str]) -> set[str]:
    """Return the paths that the `.gitignore` files of a tree ignore."""
    if not paths:
        return set()
    names = {
        os.path.join(folder, ".gitignore") for path in paths for folder in ("", *parents(path))
    }
    with snapshots.store.scratch() as scratch:
        for name in names:
            rules = snapshots.trees.find(tree, name)
            if rules and rules.is_file:
                (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).write_bytes(b"".join(snapshots.store.read(rules.id)))
        return ignored(
            snapshots.git.at(scratch), paths, f"--git-dir={snapshots.git_dir}", "--work-tree=."
        )


def _reversed(
    snapshots: Snapshots, now: Entry | None, change: TreeChange
) -> tuple[Entry | None, bool]:
    """Return what a path holds without a change, and whether all later changes to it are kept."""
    before, after = change
    if now in (before, after):
        return before, True
    if not (now and now.is_file and after and after.is_file):
        return before, False
    if not (before and before.is_file):
        # The checkpoints of 0.1.0 and 0.2.0 know no other permission.
        same_execute_bit = now.permissions & stat.S_IXUSR == after.permissions & stat.S_IXUSR
        return before, now.id == after.id and same_execute_bit
    merged = _merged(snapshots, now.id, after.id, before.id)
    if merged is None:
        return before, False
    flipped = before.permissions ^ after.permissions
    permissions = (now.permissions & ~flipped) | (before.permissions & flipped)
    return Entry(f"{stat.S_IFREG | permissions:o}", merged), True


def _merged(snapshots: Snapshots, now: str, after: str, before: str) -> str | None:
    """Return the id of the content without a call's change and with the later ones.

    Returns None where they overlap, or the versions are lost or too large to merge.
    """
    if now in (after, before):
        return before
    if after == before:
        return now
    store = snapshots.store
    versions = (now, after, before)
    sizes = store.sizes(versions)
    if sizes.keys() != set(versions) or max(sizes.values()) > _LARGEST_MERGED:
        return None
    with store.scratch() as scratch:
        for id in versions:
            store.copy_to(id, scratch / id)
        files = [str(scratch / id) for id in versions]
        merge = snapshots.git.attempt("merge-file", "--stdout", *files)
        if merge.code:
            return None
        (scratch / "merged").write_bytes(merge.stdout)
        return store.save(str(scratch / "merged"))
