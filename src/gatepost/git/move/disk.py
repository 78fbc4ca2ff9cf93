"""What a checkout's folders hold, seen without following any link."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path

# by path from the checkout's root; a folder comes after what it holds
Found = dict[str, os.stat_result]


def parents(path: str) -> list[str]:
    """Return the folders that lead to a path, outermost first."""
    return [path[:end] for end, character in enumerate(path) if character == "/"]


def is_folder(status: os.stat_result) -> bool:
    return stat.S_ISDIR(status.st_mode)


def is_real_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def walk(root: Path, folder: str = "") -> Iterator[tuple[str, os.stat_result]]:
    """Yield everything below a folder, with each folder after what it holds."""
    with os.scandir(root / folder) as listing:
        entries = list(listing)
    for entry in entries:
        path = f"{folder}/{entry.name}" if folder else entry.name
        status = entry.stat(follow_symlinks=False)
        if is_folder(status):
            yield from walk(root, path)
        yield path, status


def in_the_way(root: Path, path: str) -> Found:
    """Return what has to go before a file can be put at a path: whatever is there, or a file in a parent's place."""
    if found := not_a_folder(root, path):
        return found
    if not (root / path).exists():
        return {}
    return {**dict(walk(root, path)), path: os.lstat(root / path)}


def file_at(root: Path, path: str) -> Found:
    """Return the file or link at a path, if there is one and only real folders lead to it."""
    return {found: status for found, status in not_a_folder(root, path).items() if found == path}


def not_a_folder(root: Path, path: str) -> Found:
    """Return the file or link that keeps a folder from being made at a path, if there is one."""
    for step in (*parents(path), path):
        try:
            status = os.lstat(root / step)
        except FileNotFoundError:
            break
        if not is_folder(status):
            return {step: status}
    return {}
