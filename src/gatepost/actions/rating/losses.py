"""What a delete, an overwrite or a discard would lose for good."""

import filecmp
import os
from collections.abc import Callable, Iterator

from gatepost.actions.rating.paths import is_in, is_secret, is_selected
from gatepost.actions.rating.workspace import UncommittedPath, Workspace
from gatepost.core.calls.effect import EffectKind, FileEffect, PathDetail
from gatepost.git.checkout.status import Tracking
from gatepost.shell.disk import within

_LOOKED_AT = 2_000  # files in a folder that git does not list


def lost(
    effect: FileEffect, workspace: Workspace, root: str, made: Callable[[str], bool]
) -> list[str]:
    """Return the files whose content nothing could bring back after the effect."""
    path = effect.path
    if not os.path.lexists(path) or os.path.islink(path) or _is_empty(path):
        return []
    takes_whole_path = effect.kind is not EffectKind.DISCARD and not effect.names
    if takes_whole_path and is_in("disposable", path, root=root):
        return []
    changes = workspace.changes(path)
    if changes is None:
        changes = [UncommittedPath(path, Tracking.UNTRACKED)]
    # The session may remove a file of its own by name, but not by `git clean` or `rm -r .`.
    is_sweep = effect.repository or effect.names or path == root
    if not is_sweep:
        changes = [change for change in changes if change.tracked or not made(change.path)]

    found: list[str] = []
    for change in changes:
        if _reaches(effect, change):
            found += _files(effect, change, workspace, root)
    history = f"{path}/.git"
    if effect.repository == path and os.path.isfile(history):
        found = [file for file in found if not _has_a_copy(file, path, workspace)]
    removes_tree = effect.kind is EffectKind.DELETE and effect.recursive and not effect.repository
    if removes_tree and os.path.isdir(history) and is_selected(history, path, effect.names):
        found.append(history)
    return found


def is_precious(file: str, workspace: Workspace, root: str) -> bool:
    """Return whether an ignored file holds what no build could make again."""
    return is_secret(file, workspace.home, root) or is_in("precious", file, root=root)


def _has_a_copy(file: str, worktree: str, workspace: Workspace) -> bool:
    """Return whether a worktree's file is a link, or is the same in the session's own checkout."""
    original = workspace.root + file.removeprefix(worktree)
    if os.path.islink(file):
        return True
    is_another_file = os.path.isfile(original) and os.path.realpath(original) != file
    return is_another_file and filecmp.cmp(file, original, shallow=False)


def _is_empty(path: str) -> bool:
    if os.path.isdir(path):
        return not os.listdir(path)
    return os.path.getsize(path) == 0


def _reaches(effect: FileEffect, change: UncommittedPath) -> bool:
    if effect.kind is EffectKind.DISCARD:
        spared = effect.detail is PathDetail.UNCONFLICTED and change.conflicted
        return change.tracked and not spared
    if effect.kind is EffectKind.WRITE and change.conflicted:
        return False  # both sides are in the index
    match effect.detail:
        case PathDetail.TRACKED:
            return change.tracked
        case PathDetail.NOT_TRACKED:
            return not change.tracked
        case PathDetail.UNTRACKED:
            return change.tracking is Tracking.UNTRACKED
        case PathDetail.IGNORED:
            return change.ignored
        case _:
            return True


def _files(
    effect: FileEffect, change: UncommittedPath, workspace: Workspace, root: str
) -> list[str]:
    """Return the files of one uncommitted path that the effect reaches and that are worth keeping."""
    path = effect.path if within(effect.path, change.path) else change.path
    if not change.tracked and (is_in("disposable", path, root=root) or _is_output(change, root)):
        return []

    def is_worth_keeping(file: str) -> bool:
        if change.tracked or is_secret(file, workspace.home, root):
            return True
        if change.ignored:
            return is_precious(file, workspace, root)
        renews_report = effect.kind is EffectKind.WRITE and _is_report(file)
        return not (renews_report or is_in("disposable", file, root=root))

    files = _under(path) if effect.names else [path]
    return [
        file
        for file in files
        if is_selected(file, effect.path, effect.names) and is_worth_keeping(file)
    ]


def _is_output(change: UncommittedPath, root: str) -> bool:
    if change.ignored:
        return is_in("output", change.path, root=root)
    return is_in("output", "/" + change.path[len(root) + 1 :].partition("/")[0])


def _is_report(path: str) -> bool:
    name = os.path.basename(path)
    return is_in("reports", f"/{name}") and "notes" not in name.lower()


def _under(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    seen = 0
    for folder, _, names in os.walk(path):
        yield from (f"{folder}/{name}" for name in names)
        seen += len(names) + 1
        if seen > _LOOKED_AT:
            raise OSError(f"{path} holds too many files to look through")
