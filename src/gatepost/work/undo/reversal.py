"""Working out what taking back some calls would do to the files as they are now."""

import os
from collections.abc import Iterable, Sequence

from msgspec import Struct

from gatepost.ledger.undo import Checkpoint
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.content import read_content
from gatepost.work.snapshot.store import contents, ignored
from gatepost.work.snapshot.trees import EXECUTABLE, FILE, GITLINK, Change, Entry, Listing, parents


class Reversal(Struct, frozen=True):
    changes: dict[str, Change]  # from the present to the result
    conflicts: list[str]  # paths where that drops a later change which could not be merged
    left: list[str]  # paths that no checkpoint can speak for


def reverse(snapshots: Snapshots, checkpoints: Sequence[Checkpoint]) -> Reversal:
    """`checkpoints` are newest first."""
    steps = [(it, snapshots.trees.changes(it.before, it.after)) for it in checkpoints]
    present = _present(snapshots, (change for _, changes in steps for change in changes.items()))
    result: dict[str, Entry | None] = dict(present)
    conflicts, left = set(), set()
    for checkpoint, changes in steps:
        unsure = _unsure(snapshots, checkpoint, changes, {path for path, entry in result.items() if entry})
        left |= unsure
        for path in changes.keys() - unsure:
            (before, after), now = changes[path], result.get(path)
            if now in (before, after):
                result[path] = before
            elif merged := _merged(snapshots, now, after, before):
                result[path] = merged
            else:
                result[path] = before
                conflicts.add(path)
    changes = {path: Change(present.get(path), result[path]) for path in sorted(result)}
    changes = {path: it for path, it in changes.items() if it.before != it.after}
    return Reversal(changes, sorted(conflicts & changes.keys()), sorted(left - changes.keys()))


def _present(snapshots: Snapshots, changes: Iterable[tuple[str, Change]]) -> Listing:
    """Reading each path as though it were tracked finds it even if it is ignored by now."""
    tracked = {path: entry for path, change in changes for entry in change if entry and entry.mode != GITLINK}
    stored, unconverted = read_content(snapshots.store, [], tracked, frozenset())
    return {path: entry for path, entry in (stored | unconverted).items() if entry.mode != GITLINK}


def _unsure(snapshots: Snapshots, checkpoint: Checkpoint, changes: dict[str, Change], existing: set[str]) -> set[str]:
    """Submodules, and files that may only have entered or left the snapshot because of what git ignores."""
    links = {path for path, change in changes.items() if any(it and it.mode == GITLINK for it in change)}
    if checkpoint.undoes:
        return links
    entered = [path for path, change in changes.items() if change.before is None and path in existing]
    gone = [path for path, change in changes.items() if change.after is None and path in existing]
    return links | _ignored_in(snapshots, checkpoint.before, entered) | _ignored_in(snapshots, checkpoint.after, gone)


def _ignored_in(snapshots: Snapshots, tree: str, paths: Sequence[str]) -> set[str]:
    """By the rules that a tree holds."""
    if not paths:
        return set()
    names = {os.path.join(folder, ".gitignore") for path in paths for folder in ("", *parents(path))}
    rules = {
        name: it.id for name in names if (it := snapshots.trees.find(tree, name)) and it.mode in (FILE, EXECUTABLE)
    }
    with snapshots.store.scratch() as scratch:
        for name, content in zip(rules, contents(snapshots.git, list(rules.values())), strict=True):
            (scratch / name).parent.mkdir(parents=True, exist_ok=True)
            (scratch / name).write_bytes(content)
        return ignored(snapshots.git.at(scratch), paths, f"--git-dir={snapshots.git_dir}", "--work-tree=.")


def _merged(snapshots: Snapshots, now: Entry | None, after: Entry | None, before: Entry | None) -> Entry | None:
    """A file without the call's change and with the later ones, if they are to different lines."""
    if not (now and after and before) or not {now.mode, after.mode, before.mode} <= {FILE, EXECUTABLE}:
        return None
    mode = before.mode if now.mode == after.mode else now.mode
    if after.id in (now.id, before.id):
        return Entry(mode, before.id if after.id == now.id else now.id)
    with snapshots.store.scratch() as scratch:
        files = [scratch / name for name in ("now", "after", "before")]
        for file, content in zip(files, contents(snapshots.git, [now.id, after.id, before.id]), strict=True):
            file.write_bytes(content)
        if snapshots.git.attempt("merge-file", "--quiet", *map(str, files)).code:
            return None
        return Entry(mode, snapshots.git.text("hash-object", "-w", "--no-filters", str(files[0])))
