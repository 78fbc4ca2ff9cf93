"""Putting files into a checkout. The index and HEAD are never touched."""

import os
import shutil
import stat
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gatepost.core.files import replace_file
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.content import Disk, large_files
from gatepost.work.snapshot.store import contents, gone, sizes
from gatepost.work.snapshot.trees import SYMLINK, TREE, Change, parents

_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def obstacles(root: Path, changes: Mapping[str, Change]) -> list[str]:
    """Other files, which stand where a directory is needed or lie in a directory where a file is."""
    disk = Disk(root)
    found = set()
    for path in (path for path, change in changes.items() if change.after):
        found |= {it for it in parents(path) if not disk.is_directory(it) and disk.mode(it)}
        if disk.mode(path) == TREE:
            for folder, directories, files in os.walk(root / path):
                inside = (os.path.relpath(os.path.join(folder, name), root) for name in (*directories, *files))
                found |= {it for it in inside if disk.mode(it) != TREE}
    return sorted(it for it in found if it not in changes or changes[it].after)


def require_stored(snapshots: Snapshots, changes: Mapping[str, Change]) -> None:
    needed = {change.after.id for change in changes.values() if change.after}
    if missing := needed - sizes(snapshots.git, needed).keys():
        raise gone(min(missing))


def restore(snapshots: Snapshots, changes: Mapping[str, Change]) -> None:
    root = snapshots.root
    written = {path: change.after for path, change in changes.items() if change.after}
    for path in changes.keys() - written.keys():
        (root / path).unlink(missing_ok=True)
        with suppress(OSError):  # at the first directory that holds something else
            for folder in reversed(list(parents(path))):
                (root / folder).rmdir()
    pointers = []
    blobs = contents(snapshots.git, [entry.id for entry in written.values()])
    for (path, entry), content in zip(written.items(), blobs, strict=True):
        _write(root / path, entry.mode, content)
        if content.startswith(_LFS_POINTER):
            pointers.append(path)
    # Only now are the attributes that say which files are Git LFS's sure to be back.
    for path in large_files(snapshots.git, pointers):
        replace_file(root / path, snapshots.git.run("cat-file", "--filters", f"--path={path}", written[path].id).stdout)


def _write(file: Path, mode: str, content: bytes) -> None:
    if file.is_symlink() or (mode == SYMLINK and file.is_file()):
        file.unlink()
    elif file.is_dir():
        shutil.rmtree(file)  # with no obstacle in it, it holds only directories
    if mode == SYMLINK:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.symlink_to(os.fsdecode(content))
        return
    replace_file(file, content, 0o666)
    file.chmod(stat.S_IMODE(int(mode, 8)))
