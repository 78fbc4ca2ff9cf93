"""Gitlinks that .gitmodules does not list. Nobody can fetch their files, so a clone gets an empty folder."""

import shlex
from collections.abc import Sequence

from gatepost.core.text import listed, printable
from gatepost.git import Git
from gatepost.git.changes import GITLINK
from gatepost.git.entries import differences, is_gitlink

GITMODULES = ".gitmodules"


def submodule_paths(git: Git, tree: str | None) -> set[str]:
    """Return the paths that .gitmodules lists, in a tree or with None in the checkout."""
    return set(named_submodules(git, tree).values())


def named_submodules(git: Git, tree: str | None) -> dict[str, str]:
    """Return the same paths, each under its submodule's name."""
    source = f"--blob={tree}:{GITMODULES}" if tree else f"--file={GITMODULES}"
    listing = git.attempt("config", source, "-z", "--get-regexp", r"^submodule\..*\.path$").text
    entries = (entry.partition("\n") for entry in listing.split("\0")[:-1])
    return {
        key.removeprefix("submodule.").removesuffix(".path"): path.rstrip("/")
        for key, _, path in entries
    }


def submodules(git: Git) -> list[str]:
    """Return the gitlinks of the index that the checkout's .gitmodules lists."""
    known = submodule_paths(git, None)
    if not known:
        return []
    records = (record.partition("\t") for record in git.fields("ls-files", "-z", "--stage"))
    return [path for details, _, path in records if details.startswith(GITLINK) and path in known]


def added_strays(git: Git, bases: Sequence[str], tree: str) -> list[str]:
    """Return a tree's unlisted gitlinks, other than those that one of the bases has just so."""
    if not bases:
        return sorted(path for path, _ in _strays(git, tree))
    changes = differences(git, bases[0], tree)
    if GITMODULES not in changes and not any(is_gitlink(change.new) for change in changes.values()):
        return []
    strays = _strays(git, tree).difference(*(_strays(git, base) for base in bases))
    return sorted(path for path, _ in strays)


def explain_strays(paths: Sequence[str]) -> str:
    return (
        f"Git holds only a link to the repository in {listed(map(printable, paths))}, and {GITMODULES} has no entry "
        "for it, so every other clone would get an empty folder. Add it with `git submodule add`, or move its .git "
        "away and add its files."
    )


def unlink_command(paths: Sequence[str]) -> str:
    return shlex.join(["git", "rm", "--cached", "--force", "--", *paths])


def _strays(git: Git, tree: str) -> set[tuple[str, str]]:
    """Return the path and the commit of each."""
    records = (
        record.partition("\t") for record in git.fields("ls-tree", "-r", "-z", "--full-tree", tree)
    )
    gitlinks = {
        (path, details.split()[2]) for details, _, path in records if details.startswith(GITLINK)
    }
    known = submodule_paths(git, tree) if gitlinks else set()
    return {(path, commit) for path, commit in gitlinks if path not in known}
