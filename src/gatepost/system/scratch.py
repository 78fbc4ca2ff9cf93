"""Folders that last for one block of code, in a place that no confined process can write."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gatepost.core.files import remove_tree


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Provide a new folder in `parent`, and remove those that dead processes left there."""
    parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for left in parent.iterdir():
        if not _owner_lives(left):
            _remove(left)
    path = parent.resolve() / f"{os.getpid()}-{os.urandom(6).hex()}"
    path.mkdir()
    try:
        yield path
    finally:
        _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):  # another process is removing it too, or a later one will
        remove_tree(path)


def _owner_lives(path: Path) -> bool:
    try:
        os.kill(int(path.name.partition("-")[0]), 0)
    except (OSError, ValueError):
        return False
    return True
