"""Listing and making commits, without a checkout."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache

from msgspec import Struct

from gatepost.config import Policy
from gatepost.core.error import GatepostError
from gatepost.project.clone import Clone

_FIELDS = ("%H", "%P", "%T", "%an", "%ae", "%ad", "%B")


class Commit(Struct, frozen=True):
    id: str
    parents: list[str]
    tree: str
    author: dict[str, str]  # as the variables that git reads it from
    message: str


@lru_cache(
    maxsize=256
)  # a branch is listed when it is handed in, and again for each base that it is built on
def commits_between(clone: Clone, base: str, head: str, *without: str) -> list[Commit]:
    """Oldest first. All are named by their ids."""
    return list_commits(clone, head, "--not", base, *without)


def list_commits(clone: Clone, *revisions: str) -> list[Commit]:
    """Return what `git rev-list` finds for the revisions, oldest first."""
    layout = (
        "--no-commit-header",
        "--encoding=UTF-8",
        "--date=raw",
        "--format=" + "%x00".join(_FIELDS) + "%x00",
    )
    fields = clone.git.fields("rev-list", "--reverse", "--topo-order", *layout, *revisions)
    commits = []
    for start in range(0, len(fields), len(_FIELDS)):
        commit, parents, tree, name, email, date, message = fields[start : start + len(_FIELDS)]
        author = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": f"@{date}"}
        commits.append(Commit(commit.strip(), parents.split(), tree, author, message))
    return commits


def signs(clone: Clone) -> bool:
    return clone.settings.get("commit.gpgsign", "").lower() in ("true", "yes", "on", "1")


def make_commit(
    clone: Clone,
    policy: Policy,
    tree: str,
    parents: Sequence[str],
    message: str,
    author: dict[str, str] | None = None,
) -> str:
    # Unlike `git commit`, commit-tree pays no heed to commit.gpgSign.
    options = [
        *(["-S"] if signs(clone) else []),
        *(word for parent in parents for word in ("-p", parent)),
    ]
    text = os.fsencode(message.replace("\0", "").rstrip("\n") + "\n")
    git = clone.git.using(**author or {})
    with signing(clone):
        made = git.run("commit-tree", *options, tree, stdin=text, timeout=policy.land.sign_timeout)
    return made.text


def stand_in(clone: Clone, tree: str, *parents: str) -> str:
    """A throwaway commit, which makes git merge a tree from the ancestor that we choose."""
    return clone.git.text(
        "commit-tree",
        "-m",
        "stand-in",
        *(word for parent in parents for word in ("-p", parent)),
        tree,
    )


@contextmanager
def signing(clone: Clone) -> Iterator[None]:
    """Names the signer as the cause when making a commit fails or hangs."""
    try:
        yield
    except GatepostError as error:
        if not signs(clone):
            raise
        why = f"commit.gpgSign is on, and the commit could not be signed. {error.problem.message}"
        raise GatepostError(
            "signing-failed", why, "git commit-tree -S -m test 'HEAD^{tree}'"
        ) from error
