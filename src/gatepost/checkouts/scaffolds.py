"""Folders in which an agent's tool ran `git init`.

Git would commit a bare link to one, and none of its files.
"""

import os
from collections.abc import Collection, Iterator

from gatepost.checkouts.checkout import Checkout
from gatepost.checkouts.inventory import Saved, set_aside
from gatepost.git.gitlinks import submodule_paths


def make_ordinary(checkout: Checkout, start: str, leaving: Collection[str] = ()) -> list[Saved]:
    """Set aside the .git of each repository that is new since the tree `start`, but for submodules.

    `leaving` are untracked paths that will not be committed, as `Checkout.untracked` gives them.
    """
    git = checkout.git
    submodules = submodule_paths(git, None)
    options = ("--cached", "--name-only", "-z", "--diff-filter=AT")
    added = set(git.fields("diff-index", *options, start, "--")) - submodules
    staged = [path for path in added if os.path.lexists(git.cwd / path / ".git")]
    if staged:
        git.run("update-index", "--force-remove", "--", *staged)
    saved: list[Saved] = []
    while True:  # setting one aside may uncover another inside it
        found = [path for path in _repositories(checkout, leaving) if path not in submodules]
        if not found:
            return saved
        saved.append(set_aside(checkout, [f"{path}/.git" for path in found]))


def _repositories(checkout: Checkout, leaving: Collection[str]) -> Iterator[str]:
    """Yield the untracked repositories, which git lists as folders."""
    folders = tuple(path for path in leaving if path.endswith("/"))
    for path in checkout.git.fields("ls-files", "-z", "--others", "--exclude-standard"):
        if path.endswith("/") and not path.startswith(folders):
            yield path.removesuffix("/")
