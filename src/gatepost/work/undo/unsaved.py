"""What a call does to files that no snapshot holds: ignored ones, those in nested repositories, those outside.

Their bytes are never stored, so an undo cannot bring them back. It still has to know of them, in
order to say what it left, and to spare a file that came from one: after `mv dev.db dev.db.bak`, the
new file is the only copy.

Before a call, `survey` notes the unsaved paths that it names. After it, `trace` compares. What a
script did to paths that nobody named is told from time stamps.
"""

import math
import os
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from gatepost.git.entries import GITLINK, TREE
from gatepost.git.move.disk import parents
from gatepost.ledger.clone.undo import Beyond, Checkpoint
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.store import batches
from gatepost.work.snapshot.trees import Listing
from gatepost.work.undo.birth import birth_time

_CLOCK_TICK = 0.02  # the seconds by which a file's times may lag behind the clock


class Mark(NamedTuple):
    """What identifies a file's state. It changes when the file does, and not when it is renamed."""

    inode: int
    size: int
    modified: int
    mode: int


class Survey(Struct, frozen=True, kw_only=True):
    """The paths that a call names, before it runs. They are from the root, and begin with `../` outside it."""

    unsaved: dict[str, Mark] = {}
    # whose content the call may take elsewhere before it removes them
    sources: tuple[str, ...] = ()
    folder_modes: dict[str, int] = {}


def survey(
    snapshots: Snapshots, tree: str, named: Collection[str], sources: Collection[str]
) -> Survey:
    """Note what the snapshot's `tree` does not say of the paths that a call names."""
    unsaved = set()
    folders = []
    for path in {*named, *sources}:
        entry = snapshots.trees.find(tree, path)
        if entry is None or entry.mode == GITLINK:
            unsaved.add(path)
        elif entry.mode == TREE:
            folders.append(path)
    for batch in batches(folders):
        unsaved.update(_ignored(snapshots, batch))

    marks = {}
    for path in unsaved:
        mark = _mark(snapshots.root / path)
        if mark:
            marks[path] = mark
    modes: dict[str, int] = {}
    for folder in folders:
        modes.update(_folder_modes(snapshots, tree, folder))
    return Survey(unsaved=marks, sources=tuple(sources), folder_modes=modes)


def trace(
    snapshots: Snapshots, before: str, after: str, found: Survey, started: float
) -> tuple[str, Beyond]:
    """Return the tree that an undo is to restore, and what else it has to know of a call.

    The tree is `before` with the ignored files that the call renamed, under their old names.
    """
    root = snapshots.root
    changed = {path for path, mark in found.unsaved.items() if _mark(root / path) != mark}
    taken = {found.unsaved[path]: path for path in changed if _was_taken(root, path, found)}
    arrived = {
        path: change.after
        for path, change in snapshots.trees.changes(before, after).items()
        if change.after and change.after.mode != GITLINK
    }

    renamed: Listing = {}
    if taken:
        for path in list(arrived):
            origin = _origin(root, path, taken, started)
            if origin and _can_hold(snapshots, before, origin):
                renamed[origin] = arrived.pop(path)
    changed -= {step for origin in renamed for step in (origin, *parents(origin))}

    # Where a source went some other way, as under `gzip`, any new file may be what is left of it.
    # Otherwise only a file that is older than the call can have come from an unsaved one.
    if changed.isdisjoint(taken.values()):
        arrived = {
            path: entry for path, entry in arrived.items() if _was_moved(root / path, started)
        }
    removed_folders = {
        path: mode for path, mode in found.folder_modes.items() if not (root / path).is_dir()
    }
    beyond = Beyond(
        changed=tuple(sorted(path for path in changed if not snapshots.trees.find(after, path))),
        only_copies=_without_a_copy(snapshots, before, arrived),
        origins=tuple(renamed),
        folder_modes=removed_folders,
    )
    return snapshots.trees.edit(before, renamed), beyond


def _was_taken(root: Path, path: str, found: Survey) -> bool:
    """Return whether an unsaved path is gone, and the call may have put its content elsewhere."""
    is_source = not set(found.sources).isdisjoint((path, *parents(path)))
    return is_source and not os.path.lexists(root / path)


def touched_during(
    snapshots: Snapshots, checkpoints: Sequence[Checkpoint], *, until_now: bool
) -> set[str]:
    """Return the ignored paths and nested repositories that, by their time stamps, changed while these calls ran."""
    calls = [
        checkpoint for checkpoint in checkpoints if checkpoint.started and not checkpoint.undoes
    ]
    if not calls:
        return set()
    start = min(call.started for call in calls) - _CLOCK_TICK
    end = math.inf if until_now else max(call.at for call in calls)
    touched = set()
    for path in _ignored(snapshots, [""]):
        if any(start <= time <= end for time in _change_times(snapshots.root / path)):
            touched.add(path)
    # A later edit hides an earlier one's time, so here any change since the start counts.
    for path in _nested_repositories(snapshots):
        if any(start <= time for time in _change_times(snapshots.root / path)):
            touched.add(path)
    return touched


def _mark(path: Path) -> Mark | None:
    try:
        status = os.lstat(path)
    except OSError:
        return None
    return Mark(status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode)


def _ignored(snapshots: Snapshots, folders: Sequence[str]) -> list[str]:
    """Return the outermost ignored paths in some folders."""
    listing = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    pathspecs = [f"./{folder}" for folder in folders]
    paths = snapshots.git.fields("--literal-pathspecs", *listing, "--", *pathspecs)
    return [path.removesuffix("/") for path in paths]


def _nested_repositories(snapshots: Snapshots) -> list[str]:
    names = snapshots.git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return [
        name.removesuffix("/") for name in names if os.path.lexists(f"{snapshots.root}/{name}/.git")
    ]


def _folder_modes(snapshots: Snapshots, tree: str, top: str) -> Iterator[tuple[str, int]]:
    files = snapshots.trees.under(tree, [top])
    for folder in {folder for path in files for folder in parents(path)}:
        if mark := _mark(snapshots.root / folder):
            yield folder, stat.S_IMODE(mark.mode)


def _origin(root: Path, path: str, taken: Mapping[Mark, str], started: float) -> str | None:
    """Return the path from which a file was renamed, alone or with a folder, if it has not been
    written since.
    """
    own = _mark(root / path)
    if own is None or own.modified / 1e9 > started:
        return None
    for step in (path, *parents(path)):
        mark = _mark(root / step)
        if mark and mark in taken:
            return taken[mark] + path.removeprefix(step)
    return None


def _can_hold(snapshots: Snapshots, tree: str, path: str) -> bool:
    """Return whether a path lies in the checkout itself, and not outside it or in another
    repository.
    """
    if path.partition("/")[0] in ("..", ".git"):
        return False
    entries = (snapshots.trees.find(tree, folder) for folder in parents(path))
    return all(entry is None or entry.mode == TREE for entry in entries)


def _was_moved(path: Path, started: float) -> bool:
    """Return whether a file that is new at its path is older than the call."""
    try:
        status = os.lstat(path)
    except OSError:
        return False
    earlier = started - _CLOCK_TICK
    return status.st_mtime < earlier and status.st_nlink == 1 and (birth_time(path) or 0) < earlier


def _without_a_copy(snapshots: Snapshots, tree: str, files: Listing) -> tuple[str, ...]:
    """Return the files whose content a tree holds nowhere."""
    if not files:
        return ()
    held = {entry.id for entry in snapshots.trees.under(tree, [""]).values()}
    return tuple(path for path, entry in files.items() if entry.id not in held)


def _change_times(top: Path) -> Iterator[float]:
    """Yield the times at which a path and all below it last changed.

    Git's own files are left out, since even `git status` rewrites them.
    """
    with suppress(OSError):
        status = os.lstat(top)
        yield status.st_ctime
        if stat.S_ISDIR(status.st_mode):
            for name in os.listdir(top):
                if name != ".git":
                    yield from _change_times(top / name)
