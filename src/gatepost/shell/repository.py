"""What can be told of a repository from its files alone, which is far quicker than asking git."""

import os
from pathlib import Path

from gatepost.shell.disk import nearest_with
from gatepost.shell.sources import read_text


def git_directory(root: str) -> str:
    """Return a checkout's own git directory."""
    pointer = read_text(f"{root}/.git")
    if not pointer:
        return f"{root}/.git"
    return os.path.realpath(os.path.join(root, pointer.removeprefix("gitdir:").strip()))


def common_directory(root: str) -> str:
    """Return the git directory that a checkout shares with its linked worktrees."""
    directory = git_directory(root)
    shared = read_text(f"{directory}/commondir")
    return os.path.realpath(os.path.join(directory, shared.strip()) if shared else directory)


def has_branch(folder: str, name: str) -> bool | None:
    """Return whether a branch exists, or None if the refs are in a reftable, which only git reads."""
    common = common_directory(nearest_with(folder, ".git"))
    if os.path.isdir(f"{common}/reftable"):
        return None
    packed = Path(common, "packed-refs")
    listed = packed.read_bytes() if packed.is_file() else b""
    return (
        os.path.isfile(f"{common}/refs/heads/{name}")
        or os.fsencode(f" refs/heads/{name}\n") in listed
    )


def current_branch(folder: str) -> str | None:
    """Return the branch that is checked out: "" on a detached HEAD, and None with a reftable."""
    root = nearest_with(folder, ".git")
    head = (read_text(f"{git_directory(root)}/HEAD") or "") if root else ""
    name = head.removeprefix("ref: refs/heads/").strip() if head.startswith("ref: ") else ""
    return None if name == ".invalid" else name
