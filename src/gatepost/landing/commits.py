"""Listing and making commits, without a checkout."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from gatepost.config import Policy
from gatepost.core.error import GatepostError
from gatepost.git.commits import Author, Commit, list_commits
from gatepost.git.config.commands import is_true
from gatepost.project.clone import Clone


# A branch is listed when it is handed in, and again for each base that it is built on.
@lru_cache(maxsize=256)
def commits_between(clone: Clone, base: str, head: str, *without: str) -> list[Commit]:
    """Return the commits of base..head, oldest first. The answer is cached, so pass only ids."""
    return list_commits(clone.git, "--reverse", "--topo-order", head, "--not", base, *without)


def signs(clone: Clone) -> bool:
    """Return whether the user's git signs commits."""
    return is_true(clone.settings.get("commit.gpgsign", "false"))


def make_commit(
    clone: Clone,
    policy: Policy,
    tree: str,
    parents: Sequence[str],
    message: str,
    author: Author | None = None,
) -> str:
    """Write a commit, signed if the user's are, and return its id."""
    options = _parent_options(parents)
    if signs(clone):  # unlike `git commit`, commit-tree pays no heed to commit.gpgSign
        options.append("-S")
    git = clone.git
    if author:
        git = git.using(**author.variables)
    text = os.fsencode(message.replace("\0", "").rstrip("\n") + "\n")
    with signing(clone):
        made = git.run("commit-tree", *options, tree, stdin=text, timeout=policy.land.sign_timeout)
    return made.text


def stand_in(clone: Clone, tree: str, *parents: str) -> str:
    """Write a throwaway commit, which makes git merge a tree from the ancestor that we choose."""
    return clone.git.text("commit-tree", "-m", "stand-in", *_parent_options(parents), tree)


@contextmanager
def signing(clone: Clone) -> Iterator[None]:
    """Name the signer as the cause when making a commit fails or hangs."""
    try:
        yield
    except GatepostError as error:
        if not signs(clone):
            raise
        why = f"commit.gpgSign is on, and the commit could not be signed. {error.problem.message}"
        next_command = "git commit-tree -S -m test 'HEAD^{tree}'"
        raise GatepostError("signing-failed", why, next_command) from error


def _parent_options(parents: Sequence[str]) -> list[str]:
    return [word for parent in parents for word in ("-p", parent)]
