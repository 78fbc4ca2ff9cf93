"""Gitlinks that .gitmodules does not list.

Nobody can fetch their files, so a clone gets an empty folder.
"""

import shlex
from collections.abc import Sequence

from gatepost.core.text import listed, printable
from gatepost.git import Git
from gatepost.git.changes import differences
from gatepost.git.entries import index_entries, is_gitlink, tree_entries

GITMODULES = ".gitmodules"


def submodule_paths(git: Git, tree: str | None) -> set[str]:
    """Return the paths that .gitmodules lists, in a tree or with None in the checkout."""
    return set(named_submodules(git, tree).values())


def named_submodules(git: Git, tree: str | None) -> dict[str, str]:
    """Return the paths that .gitmodules lists, each under its submodule's name."""
    source = f"--blob={tree}:{GITMODULES}" if tree else f"--file={GITMODULES}"
    listing = git.attempt("config", source, "-z", "--get-regexp", r"^submodule\..*\.path$")
    entries = (entry.partition("\n") for entry in listing.fields)
    return {
        key.removeprefix("submodule.").removesuffix(".path"): path.rstrip("/")
        for key, _, path in entries
    }


def submodules(git: Git) -> list[str]:
    """Return the gitlinks of the index that the checkout's .gitmodules lists."""
    known = submodule_paths(git, None)
    if not known:
        return []
    entries = index_entries(git)
    return [path for path, entry in entries.items() if is_gitlink(entry) and path in known]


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
    """Return the path and the commit of each unlisted gitlink in a tree."""
    entries = tree_entries(git, "-r", "--full-tree", tree)
    gitlinks = {path: entry.id for path, entry in entries.items() if is_gitlink(entry)}
    if not gitlinks:
        return set()
    known = submodule_paths(git, tree)
    return {(path, commit) for path, commit in gitlinks.items() if path not in known}
