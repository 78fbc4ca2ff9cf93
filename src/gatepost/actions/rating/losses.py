"""What a delete, an overwrite or a discard would lose for good."""

import os
from collections.abc import Callable, Iterator

from gatepost.actions.rating.paths import is_in, is_secret, is_selected
from gatepost.actions.rating.workspace import UncommittedPath, Workspace
from gatepost.core.calls.effect import EffectKind, FileEffect, PathDetail
from gatepost.shell.disk import within

_LOOKED_AT = 2_000  # files in a folder that git does not list


def lost(
    effect: FileEffect, workspace: Workspace, root: str, made: Callable[[str], bool]
) -> list[str]:
    path = effect.path
    if not os.path.lexists(path) or os.path.islink(path) or _is_empty(path):
        return []
    if (
        effect.kind is not EffectKind.DISCARD
        and not effect.names
        and is_in("disposable", path, root=root)
    ):
        return []
    changes = workspace.changes(path)
    if changes is None:
        changes = [UncommittedPath(path, "??")]
    # The session may take back a file of its own by name, but not by a sweep such as `git clean` or `rm -r .`.
    if not (effect.repository or effect.names or path == root):
        changes = [change for change in changes if change.tracked or not made(change.path)]
    found = [
        file
        for change in changes
        if _reaches(effect, change)
        for file in _files(effect, change, workspace, root)
    ]
    if effect.kind is EffectKind.DELETE and effect.recursive and not effect.repository:
        history = f"{path}/.git"
        found += (
            [history] if os.path.isdir(history) and is_selected(history, path, effect.names) else []
        )
    return found


def _is_empty(path: str) -> bool:
    return not (os.listdir(path) if os.path.isdir(path) else os.path.getsize(path))


def _reaches(effect: FileEffect, change: UncommittedPath) -> bool:
    if effect.kind is EffectKind.DISCARD:
        return change.tracked and not (
            effect.detail == PathDetail.UNCONFLICTED and change.conflicted
        )
    if effect.kind is EffectKind.WRITE and change.conflicted:
        return False  # both sides are in the index
    reached: dict[PathDetail | None, bool] = {
        PathDetail.TRACKED: change.tracked,
        PathDetail.NOT_TRACKED: not change.tracked,
        PathDetail.UNTRACKED: not (change.tracked or change.ignored),
        PathDetail.IGNORED: change.ignored,
    }
    return reached.get(effect.detail, True)


def _files(
    effect: FileEffect, change: UncommittedPath, workspace: Workspace, root: str
) -> Iterator[str]:
    path = effect.path if within(effect.path, change.path) else change.path
    if not change.tracked and (is_in("disposable", path, root=root) or _is_output(change, root)):
        return
    for file in _under(path) if effect.names else [path]:
        if not is_selected(file, effect.path, effect.names):
            continue
        if change.tracked or is_secret(file, workspace.home, root):
            yield file
        elif change.ignored:
            yield from [file] if is_in("precious", file, root=root) else []
        elif not (
            is_in("disposable", file, root=root)
            or (effect.kind is EffectKind.WRITE and _is_report(file))
        ):
            yield file


def _is_output(change: UncommittedPath, root: str) -> bool:
    if change.ignored:
        return is_in("output", change.path, root=root)
    return is_in("output", "/" + change.path[len(root) + 1 :].partition("/")[0])


def _is_report(path: str) -> bool:
    return (
        is_in("reports", "/" + os.path.basename(path))
        and "notes" not in os.path.basename(path).lower()
    )


def _under(path: str) -> Iterator[str]:
    if not os.path.isdir(path):
        yield path
    seen = 0
    for folder, _, names in os.walk(path):
        yield from (f"{folder}/{name}" for name in names)
        seen += len(names) + 1
        if seen > _LOOKED_AT:
            raise OSError(f"{path} holds too many files to look through")
