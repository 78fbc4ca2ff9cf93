"""The worktree of a parallel writer. Its changes reach the checkout as a patch, when the coordinator accepts them."""

import shutil
import tempfile
import time
from pathlib import Path

from gatepost.checkouts import Checkouts
from gatepost.clone import Clone
from gatepost.config import Policy
from gatepost.core.error import GatepostError
from gatepost.core.stop import Stop
from gatepost.git import PLAIN_DIFF, Git

_PINS = "refs/gatepost/helpers/"
_ACCEPTED = "The helper's changes, accepted"
_IDENTITY = {f"GIT_{who}_{what}": "Gatepost" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


class Worktree:
    def __init__(self, clone: Clone, checkouts: Checkouts, id: str) -> None:
        self._git = clone.git
        self._checkouts = checkouts
        self._checkout = checkouts.named(id)
        self.path = self._checkout.path
        self.ref = _PINS + id

    def create(self, policy: Policy, stop: Stop) -> tuple[str, dict[str, str]]:
        """It holds what the checkout holds, committed or not. Returns its tree once set up, and its environment."""
        git = self._git
        with tempfile.TemporaryDirectory() as folder:
            index = Path(folder, "index")
            if (theirs := git.cwd / git.text("rev-parse", "--git-path", "index")).exists():
                shutil.copy2(theirs, index)
            private = git.using(GIT_INDEX_FILE=str(index))
            private.run("add", "--all")
            tree = private.text("write-tree")
        start = self._commit(tree, git.resolve("HEAD"), "Uncommitted changes")
        prepared = self._checkouts.prepare(self._checkout, start, policy, stop)
        return self._checkout.tree(), dict(prepared.env)

    def pin_and_remove(self, base: str) -> None:
        if base and self._checkout.git_directory and (tree := self._checkout.tree()) != base:
            before = self._commit(base, None, "Before the helper")
            self._git.run("update-ref", self.ref, self._commit(tree, before, "The helper's changes"))
        self._checkout.remove()

    def changed(self) -> tuple[str, ...]:
        if not self._git.resolve(self.ref):
            return ()
        return tuple(self._git.fields("diff-tree", "-r", "-z", "--name-only", f"{self.ref}^", self.ref))

    def apply(self) -> None:
        """All of the changes or none, to the files alone."""
        patch = self._git.run("diff-tree", "-p", "--binary", *PLAIN_DIFF, f"{self.ref}^", self.ref).stdout
        done = self._git.attempt("apply", "--whitespace=nowarn", stdin=patch)
        if done.code:
            message = f"The changes no longer fit the checkout, which is as it was. Make them by hand.\n{done.stderr}"
            raise GatepostError("conflict", message, f"git show {self.ref}")

    def mark_accepted(self) -> None:
        """The pin itself says so, and since when, because it outlasts the ledger's record of its helper."""
        self._git.run("update-ref", self.ref, self._commit(f"{self.ref}^{{tree}}", f"{self.ref}^", _ACCEPTED))

    def _commit(self, tree: str, parent: str | None, subject: str) -> str:
        parents = ("-p", parent) if parent else ()
        return self._git.using(**_IDENTITY).text("commit-tree", "--no-gpg-sign", *parents, "-m", subject, tree)


def release_pins(git: Git, days: float, *, dry_run: bool) -> int:
    """Unpin the changes that were accepted long enough ago. Any others exist nowhere else, and stay."""
    listing = git.text("for-each-ref", "--format=%(refname) %(committerdate:unix) %(subject)", _PINS)
    pins = (line.split(" ", 2) for line in listing.splitlines())
    spent = [ref for ref, at, *subject in pins if subject == [_ACCEPTED] and int(at) < time.time() - days * 86400]
    if not dry_run:
        git.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in spent).encode())
    return len(spent)
