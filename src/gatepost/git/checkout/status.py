"""What `git status` says of a checkout."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from msgspec import Struct

from gatepost.git import TIMEOUT, Git

# By the letter that opens a record, how many words stand before its path. See git-status(1).
_WORDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1, "!": 1}


class Tracking(Enum):
    """Whether git tracks a path."""

    TRACKED = auto()
    UNTRACKED = auto()
    IGNORED = auto()


class PathStatus(Struct, frozen=True):
    """A path that differs from HEAD, or that git does not track."""

    path: str  # from the checkout's root; a folder has no closing slash
    tracking: Tracking
    only_deleted: bool = False  # it is gone and has no other change, so HEAD can bring it back
    dirty_submodule: bool = False  # a submodule with modified or untracked files
    conflicted: bool = False  # both sides of a merge changed it, and that is not yet resolved


def status(
    git: Git, *arguments: str, settings: Sequence[str] = (), timeout: float = TIMEOUT
) -> list[PathStatus]:
    """List what `git status` reports for these options and pathspecs. A rename is two paths.

    `settings` are `NAME=VALUE` pairs that override git's configuration.
    """
    overrides = [word for setting in settings for word in ("-c", setting)]
    command = (*overrides, "status", "--porcelain=v2", "-z", "--no-renames", *arguments)
    return list(_parse(git.run(*command, timeout=timeout).fields))


def _parse(records: list[str]) -> Iterator[PathStatus]:
    for record in records:
        kind = record[0]
        if kind == "#":  # a header, as `status.showStash` adds
            continue
        *words, path = record.split(" ", _WORDS_BEFORE_PATH[kind])
        path = path.removesuffix("/")
        if kind == "?":
            yield PathStatus(path, Tracking.UNTRACKED)
        elif kind == "!":
            yield PathStatus(path, Tracking.IGNORED)
        else:
            change, submodule = words[1:3]
            yield PathStatus(
                path,
                Tracking.TRACKED,
                only_deleted=change in (".D", "D."),
                dirty_submodule=submodule.startswith("S") and not submodule.endswith(".."),
                conflicted=change in ("UU", "AA", "UD", "DU"),
            )
