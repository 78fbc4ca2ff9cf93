"""Moving a person's checkout from one tree to another, all or nothing.

Git's own checkout overwrites ignored files, empties a submodule that becomes a file, and stops half
way on a full disk. So a move has three steps, and only the last touches the checkout:

1. `obstacles` finds what has to go. If git could not bring all of that back, the move is refused.
2. Git writes the new files and a new index into a `staging` folder, with its filters, modes and
sparse patterns. 3. `renames` swaps them in and moves the branch. If anything fails, it renames
everything back.

The price is room on the disk for both versions of the changed files. If the machine stops during
the renames, each file is old, new or missing. None of those is an obstacle, so the same move can be
made again.
"""

import os
import shlex
import shutil
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.text import listed, printable, short
from gatepost.git import Git
from gatepost.git.blobs import UNCOMPRESSED
from gatepost.git.changes import differences
from gatepost.git.checkout.large_files import streaming
from gatepost.git.move.disk import Found
from gatepost.git.move.obstacles import survey
from gatepost.git.move.renames import mark
from gatepost.git.move.staging import CheckoutBusy, Staging

# seconds before each further try, as when an editor's `git status` holds the index
_PAUSES = (
    0.05,
    0.3,
)
_IN_CHECKOUT = 'cd "$GATEPOST_CHECKOUT" && export GIT_WORK_TREE="$GATEPOST_CHECKOUT" || exit; '


def move_checkout(
    git: Git, branch_ref: str, old: str, new: str, before: Callable[[], object] = lambda: None
) -> None:
    """Move the files, the index and the branch of the checkout whose root `git` is in, from one commit to another.

    `before` is called at the last moment, and may raise to prevent the move.
    """
    for pause in _PAUSES:
        try:
            return _move_checkout(git, branch_ref, old, new, before)
        except CheckoutBusy as error:
            if not error.passing:
                raise
        time.sleep(pause)
    return _move_checkout(git, branch_ref, old, new, before)


def move_files(git: Git, index: Path, old: str, new: str) -> None:
    """Move only the files from one tree to another.

    `index` is a private one, which holds the old tree.
    """
    with Staging(git) as staging:
        staging.swap(_stage(git.using(GIT_INDEX_FILE=str(index)), staging, index, old, new))


def _move_checkout(
    git: Git, branch_ref: str, old: str, new: str, before: Callable[[], object]
) -> None:
    asking = ("rev-parse", "--absolute-git-dir", "HEAD", "--symbolic-full-name", "HEAD")
    directory, commit, branch = (
        git.using("core.warnAmbiguousRefs=false").text(*asking).rsplit("\n", 2)
    )
    if (commit, branch) != (old, branch_ref):
        raise CheckoutBusy(git.cwd, f"It is no longer on {branch_ref} at {short(old)}")
    index = Path(directory, "index")
    unchanged = {str(file): mark(file) for file in (index, Path(directory, "HEAD"))}
    with Staging(git) as staging:
        outgoing = _stage(git, staging, index, old, new)
        before()
        staging.swap(
            outgoing,
            unchanged=unchanged,
            index=(str(staging.folder / "index"), str(index)),
            last=("git", "update-ref", "-m", "gatepost: land", branch_ref, new, old),
        )
    # A rename alters what the index has noted of a file. Should this fail, the person's next
    # `git status` does it.
    git.using(UNCOMPRESSED).attempt("update-index", "-q", "--ignore-submodules", "--refresh")


def _stage(git: Git, staging: Staging, index: Path, old: str, new: str) -> Found:
    """Write the new files and the new index aside. Returns what they displace."""
    settings = git.settings()
    git = git.using(UNCOMPRESSED)
    found = survey(
        git, differences(git, old, new), ignore_case=settings.get("core.ignorecase") == "true"
    )
    if found.obstacles:
        paths = listed(map(printable, found.obstacles))
        message = f"{short(new)} would overwrite your uncommitted {paths} in {git.cwd}"
        raise GatepostError(
            ErrorCode.OVERLAP, message, f"git -C {shlex.quote(str(git.cwd))} status --ignored"
        )

    new_index = staging.folder / "index"
    with suppress(FileNotFoundError):
        shutil.copy2(index, new_index)
    copied = mark(new_index) and new_index.stat()
    aside = streaming(git, settings, staging.folder).using(
        "core.fsmonitor=false",
        "submodule.recurse=false",
        *_filters_in_checkout(settings),
        GIT_INDEX_FILE=str(new_index),
        GIT_WORK_TREE=str(staging.files),
        GATEPOST_CHECKOUT=str(git.cwd),
    )
    done = aside.attempt("read-tree", "-m", "-u", old, new)
    if done.code:
        raise CheckoutBusy(git.cwd, done.stderr)
    if copied:
        # Git rereads the files that are no older than the index. A newer index would hide an edit
        # to one of them.
        os.chmod(new_index, copied.st_mode)
        os.utime(new_index, ns=(copied.st_atime_ns, copied.st_mtime_ns))
    return found.outgoing


def _filters_in_checkout(settings: Mapping[str, str]) -> list[str]:
    """Return settings that run each filter in the real checkout, where its script or its key may lie."""
    return [
        f"{key}={_IN_CHECKOUT}{command}"
        for key, command in settings.items()
        if command and key.startswith("filter.") and key.endswith((".smudge", ".clean", ".process"))
    ]
