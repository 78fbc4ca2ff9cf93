"""What a move would remove from a checkout, and which of that git could not bring back."""

import bisect
import os
import stat
from collections.abc import Mapping
from typing import NamedTuple

from gatepost.git import Git
from gatepost.git.changes import Change
from gatepost.git.entries import (
    EXECUTABLE,
    SYMLINK,
    Entry,
    Index,
    is_gitlink,
    read_index,
)
from gatepost.git.move.disk import Found, file_at, in_the_way, is_folder, not_a_folder, parents


class Survey(NamedTuple):
    """What a move would do to a checkout."""

    outgoing: Found  # all that it removes
    obstacles: list[str]  # the paths at which it would lose something


def survey(git: Git, changes: Mapping[str, Change], *, ignore_case: bool) -> Survey:
    """Find what the changes would remove, and what of that would be lost.

    The disk is read first and git second, so that the swap notices any edit that git did not see.
    """
    folders = {folder for path, change in changes.items() if change.new for folder in parents(path)}
    displaced = {
        path: _displaced(git, path, change, path in folders) for path, change in changes.items()
    }
    index = read_index(git)
    # As in git's own merge, a path whose change the person has already staged is left as it is.
    pending = {
        path: change for path, change in changes.items() if index.entries.get(path) != change.new
    }
    outgoing = {found: status for path in pending for found, status in displaced[path].items()}

    held = pending.keys() & index.clean
    for path, change in pending.items():
        if is_gitlink(change.old):
            held.discard(path)
            if displaced[path]:
                held |= _held_by_submodule(git, path)
    spelling = str.casefold if ignore_case else str
    held = set(map(spelling, held))

    obstacles = _staged_in_the_way(index, pending)
    for path, status in outgoing.items():
        if is_folder(status) or spelling(path) in held:
            continue
        versions = pending[path].versions if path in pending else []
        if not any(_matches(git, path, version.entry) for version in versions):
            obstacles.add(path)
    return Survey(outgoing, sorted(obstacles))


def _displaced(git: Git, path: str, change: Change, becomes_folder: bool) -> Found:
    """Return what one change removes from the disk."""
    if is_gitlink(change.new):
        return not_a_folder(git.cwd, path)
    if change.new or (is_gitlink(change.old) and becomes_folder):
        return in_the_way(git.cwd, path)
    if is_gitlink(change.old):  # git, too, leaves the files of a submodule that is dropped
        found = in_the_way(git.cwd, path)
        is_empty_folder = list(found) == [path] and is_folder(found[path])
        return found if is_empty_folder else {}
    return file_at(git.cwd, path)


def _held_by_submodule(git: Git, path: str) -> set[str]:
    """Return the files that a submodule can check out again, if its repository lies outside its folder."""
    if not file_at(git.cwd, f"{path}/.git"):
        return set()
    inside = git.at(git.cwd / path).using(GIT_INDEX_FILE=_own_index(git, path))
    index = read_index(inside)
    held = {".git", *index.clean}
    for name, entry in index.entries.items():
        if is_gitlink(entry):
            held |= _held_by_submodule(inside, name)
    return {f"{path}/{name}" for name in held}


def _own_index(git: Git, path: str) -> str:
    """Return a submodule's index by name, since `git` may have been told to use another."""
    return git.at(git.cwd / path).text("rev-parse", "--absolute-git-dir") + "/index"


def _matches(git: Git, path: str, entry: Entry) -> bool:
    """Return whether a file is exactly what an entry holds, whatever the index says of it."""
    if is_gitlink(entry):
        return False
    mode = os.lstat(git.cwd / path).st_mode
    if entry.mode == SYMLINK:
        if not stat.S_ISLNK(mode):
            return False
        target = os.fsencode(os.readlink(git.cwd / path))
        return git.run("hash-object", "--stdin", stdin=target).text == entry.id
    if not stat.S_ISREG(mode) or bool(mode & stat.S_IXUSR) != (entry.mode == EXECUTABLE):
        return False
    return any(
        git.text("hash-object", how, "--", path) == entry.id
        for how in ("--no-filters", "--filters")
    )


def _staged_in_the_way(index: Index, pending: Mapping[str, Change]) -> set[str]:
    """Return the staged changes that the new entries would replace, as a file or as a folder."""
    found = {path for path, change in pending.items() if index.entries.get(path) != change.old}
    others = index.entries.keys() - pending.keys()
    in_order = sorted(others)
    for path, change in pending.items():
        if change.new and not change.old:
            found.update(others.intersection(parents(path)))
            found.update(_under(path, in_order))
    return found


def _under(folder: str, sorted_paths: list[str]) -> list[str]:
    start = bisect.bisect(sorted_paths, f"{folder}/")
    end = bisect.bisect_left(sorted_paths, f"{folder}0")  # "0" is the character after "/"
    return sorted_paths[start:end]
