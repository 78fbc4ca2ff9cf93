"""Folders in which an agent's tool ran `git init`. Git would commit a bare link to one, and none of its files."""

import os
from collections.abc import Collection, Iterator

from gatepost.checkouts.checkout import Checkout
from gatepost.checkouts.inventory import Saved, set_aside
from gatepost.git.gitlinks import submodule_paths


def make_ordinary(checkout: Checkout, start: str, leaving: Collection[str] = ()) -> list[Saved]:
    """Set aside the .git of each repository that is new since the tree `start`, and is not a submodule.

    `leaving` are untracked paths that will not be committed, as `Checkout.untracked` gives them.
    """
    git = checkout.git
    submodules = submodule_paths(git, None)
    added = git.fields(
        "diff-index", "--cached", "--name-only", "-z", "--diff-filter=AT", start, "--"
    )
    if staged := [
        path
        for path in added
        if path not in submodules and os.path.lexists(git.cwd / path / ".git")
    ]:
        git.run("update-index", "--force-remove", "--", *staged)
    saved = []
    while found := [path for path in _repositories(checkout, leaving) if path not in submodules]:
        # which may uncover further ones
        saved.append(set_aside(checkout, [f"{path}/.git" for path in found]))
    return saved


def _repositories(checkout: Checkout, leaving: Collection[str]) -> Iterator[str]:
    folders = tuple(path for path in leaving if path.endswith("/"))
    for path in checkout.git.fields("ls-files", "-z", "--others", "--exclude-standard"):
        if path.endswith("/") and not path.startswith(folders):
            yield path.removesuffix("/")
