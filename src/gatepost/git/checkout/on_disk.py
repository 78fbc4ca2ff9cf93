"""What a checkout's files really are, where git's index says otherwise."""

import filecmp
import os
import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path

from gatepost.git import Git
from gatepost.git.config.attributes import nul_separated
from gatepost.git.entries import index_flags

_READ_WRITE = stat.S_IRUSR | stat.S_IWUSR


def clear_flags(git: Git) -> None:
    """Take `assume-unchanged` and `skip-worktree` off every file.

    Git neither compares nor restores a file that has one of them.
    """
    flagged = sorted(index_flags(git).unwatched)
    if flagged:
        for option in ("--no-assume-unchanged", "--no-skip-worktree"):
            git.run("update-index", option, "-z", "--stdin", stdin=nul_separated(flagged))


def is_beyond_reset(git: Git) -> bool:
    """Return whether a checkout has what `checkout --force` and `clean` both leave.

    That is a repository begun in a tracked folder, or a tracked file or folder that its owner may
    no longer write.
    """
    paths = git.fields("ls-files", "-z")
    innermost = set(map(os.path.dirname, paths))
    folders = {str(parent) for folder in innermost for parent in Path(folder, "file").parents}
    if any(os.path.lexists(f"{git.cwd}/{folder}/.git") for folder in folders - {"."}):
        return True
    return any(_is_locked(f"{git.cwd}/{path}") for path in (*folders, *paths))


def _is_locked(path: str) -> bool:
    try:
        return os.lstat(path).st_mode & _READ_WRITE != _READ_WRITE
    except OSError:
        return False


def differing(git: Git, revision: str) -> list[str]:
    """Return the tracked files whose bytes or mode a checkout of the revision would not write."""
    reported = _reported(git, revision)
    unchanged = _as_checked_out(git, revision, reported)
    return [path for path in reported if path not in unchanged]


def only_renormalised(git: Git, revision: str) -> set[str]:
    """Return the files that git calls changed, although they are as a checkout wrote them.

    That happens to a file that was committed before a rule for its line endings, its encoding or
    its filter.
    """
    return _as_checked_out(git, revision, _reported(git, revision))


def _reported(git: Git, revision: str) -> list[str]:
    return git.fields(
        "diff", "--name-only", "--no-renames", "-z", "--ignore-submodules=untracked", revision, "--"
    )


def _as_checked_out(git: Git, revision: str, paths: Sequence[str]) -> set[str]:
    """Return those of the paths whose files equal what a checkout of the revision writes."""
    if not paths:
        return set()
    with tempfile.TemporaryDirectory(prefix="gatepost-") as scratch:
        copies = Path(scratch, "files")
        aside = git.using(
            "core.sparseCheckout=false", "core.splitIndex=false", GIT_INDEX_FILE=f"{scratch}/index"
        )
        aside.run("read-tree", revision)
        # It exits 1 for a path that the revision lacks, and writes the others.
        aside.attempt(
            "checkout-index",
            "--quiet",
            f"--prefix={copies}/",
            "-z",
            "--stdin",
            stdin=nul_separated(paths),
        )
        return {path for path in paths if _same_file(git.cwd / path, copies / path)}


def _same_file(first: Path, second: Path) -> bool:
    try:
        first_mode = first.lstat().st_mode
        second_mode = second.lstat().st_mode
    except (FileNotFoundError, NotADirectoryError):
        return False
    return (
        stat.S_ISREG(first_mode)
        and stat.S_ISREG(second_mode)
        and first_mode & stat.S_IXUSR == second_mode & stat.S_IXUSR
        and filecmp.cmp(first, second, shallow=False)
    )
