import os
import shlex
from pathlib import Path

from msgspec import Struct

from gatepost.core.error import ErrorCode, Exit, GatepostError
from gatepost.git import Git


class Repository(Struct, frozen=True):
    root: Path  # of the checkout that the caller is in
    common: Path  # the git directory that all of the clone's checkouts share


class Worktree(Struct, frozen=True):
    path: Path
    branch: str | None


def find_repository(git: Git) -> Repository:
    done = git.attempt(
        "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir", "--git-dir"
    )
    if done.code:
        message = f"{git.cwd} is not in a git checkout: {done.stderr.removeprefix('fatal: ')}"
        foreign = "safe.directory" in done.stderr
        way_on = done.stderr.splitlines()[-1].strip() if foreign else "git init"
        raise GatepostError(ErrorCode.NO_REPOSITORY, message, way_on, Exit.USAGE)
    root, common, directory = map(Path, done.text.split("\n"))
    if directory != common:
        _refuse_copy(root, directory)
    return Repository(root, common)


def _refuse_copy(root: Path, directory: Path) -> None:
    """Refuse a copy of a linked worktree. Its HEAD, its index and its branches are still the original's."""
    try:
        registered = directory / os.fsdecode((directory / "gitdir").read_bytes()).rstrip("\r\n")
        original = registered.parent.resolve()
        is_copy = registered.is_file() and not original.samefile(root)
    except OSError:  # it was moved, which git allows
        return
    if is_copy:
        message = (
            f"{root} is a copy of the worktree {original}, and git would act on that one's clone."
        )
        raise GatepostError(
            "copied-worktree", message, f"cd {shlex.quote(str(original))}", Exit.USAGE
        )


def worktrees(git: Git) -> list[Worktree]:
    """Return the checkouts that git has on record. In a copy of a clone, the linked ones are the original's."""
    found = []
    for record in git.text("worktree", "list", "--porcelain", "-z").split("\0\0")[:-1]:
        fields = {
            name: value for name, _, value in (field.partition(" ") for field in record.split("\0"))
        }
        if "bare" not in fields and "prunable" not in fields:
            branch = fields.get("branch", "").removeprefix("refs/heads/")
            found.append(Worktree(Path(fields["worktree"]), branch or None))
    return found
