"""Putting files into a checkout, all of them or none. The index and HEAD are never touched."""

import os
import stat
from collections.abc import Mapping
from pathlib import Path

from gatepost.git.entries import Entry
from gatepost.git.move import disk
from gatepost.git.move.disk import parents
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.store import gone
from gatepost.work.snapshot.trees import TreeChange


def outgoing(root: Path, changes: Mapping[str, TreeChange]) -> disk.Found:
    """Return all that has to leave the checkout for these changes to be made."""
    found: disk.Found = {}
    for path, change in changes.items():
        if change.after:
            found |= disk.in_the_way(root, path)
        else:
            found |= disk.file_at(root, path)
    return found


def obstacles(leaving: disk.Found, changes: Mapping[str, TreeChange]) -> list[str]:
    """Return those of the leaving files that the changes do not account for, and that would not be saved."""
    saved = {path for path, change in changes.items() if change.before}
    return sorted(
        path for path, status in leaving.items() if not disk.is_folder(status) and path not in saved
    )


def folder_modes(root: Path, leaving: disk.Found) -> dict[str, int]:
    """Return the permissions of the folders that may go with the leaving files."""
    folders = {folder for path in leaving for folder in parents(path)}
    return {folder: stat.S_IMODE(os.lstat(root / folder).st_mode) for folder in folders}


def stage(
    snapshots: Snapshots, changes: Mapping[str, TreeChange], modes: Mapping[str, int], into: Path
) -> None:
    """Write the files that the changes leave, and give their folders these permissions."""
    written = {path: change.after for path, change in changes.items() if change.after}
    for path, entry in written.items():
        (into / path).parent.mkdir(parents=True, exist_ok=True)
        _write(snapshots, entry, into / path)
    for folder in modes.keys() & {folder for path in written for folder in parents(path)}:
        (into / folder).chmod(modes[folder] | stat.S_IRWXU)  # only a writable folder can be moved


def _write(snapshots: Snapshots, entry: Entry, file: Path) -> None:
    store = snapshots.store
    if not entry.is_file:
        file.symlink_to(os.fsdecode(b"".join(store.read(entry.id))))
        return
    store.copy_to(entry.id, file)
    if store.blob_id(str(file)) != entry.id:  # a damaged object must not pass for the file
        raise gone(entry.id)
    file.chmod(entry.permissions)
