"""The places on this machine where a confined program could change the repository."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gatepost.project.clone import Clone


def repository_paths(clone: Clone) -> list[Path]:
    """List the clone's git directory, its worktrees and its remotes."""
    return [clone.common, clone.root, *_worktrees(clone.common), *_remotes(clone)]


def _remotes(clone: Clone) -> Iterator[Path]:
    """Yield each remote's URL as a path, since a remote on this disk holds the target's ref too.

    Any other URL becomes a path that does not exist.
    """
    for key, url in clone.settings.items():
        if key.startswith("remote.") and key.endswith("url"):
            path = clone.root / os.path.expanduser(url.removeprefix("file://"))
            yield path
            yield Path(f"{path}.git")


def _worktrees(common: Path) -> Iterator[Path]:
    """Yield the worktrees, from the files that gitrepository-layout(5) describes.

    That is cheap enough to do afresh for every process.
    """
    if common.name == ".git":
        yield common.parent
    for link in common.glob("worktrees/*/gitdir"):
        with suppress(FileNotFoundError):  # removed since it was listed
            dot_git = os.fsdecode(link.read_bytes()).rstrip("\r\n")
            yield (link.parent / dot_git).parent
