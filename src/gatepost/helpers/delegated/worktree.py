"""The worktree of a parallel writer. Its changes reach the checkout as a patch, when the coordinator accepts them."""

import os
import shutil
import tempfile
import time
from pathlib import Path

from gatepost.checkouts import Checkouts, scaffolds
from gatepost.checkouts.inventory import Inventory, Saved
from gatepost.config import Policy
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.stop import Stop
from gatepost.git import PLAIN_DIFF, Git
from gatepost.git.changes import differences
from gatepost.git.entries import is_gitlink
from gatepost.git.move import move_files
from gatepost.git.move.disk import file_at
from gatepost.git.refs import dated_refs
from gatepost.project.clone import Clone

PINS = "refs/gatepost/helpers/"
# a helper's file is written even outside the person's sparse patterns
_WHOLE = "core.sparseCheckout=false"
_ACCEPTED = "The helper's changes, accepted"
_IDENTITY = {
    f"GIT_{who}_{what}": "Gatepost" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class HelperWorktree:
    def __init__(self, clone: Clone, checkouts: Checkouts, id: str) -> None:
        self._git = clone.git
        self._checkouts = checkouts
        self._checkout = checkouts.named(id)
        self._inventory = Inventory(self._checkout)
        self.path = self._checkout.path
        self.ref = PINS + id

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
        with self._inventory.generating():
            prepared = self._checkouts.prepare(self._checkout, start, policy, stop)
        return self._checkout.tree(), dict(prepared.env)

    def pin_and_remove(self, base: str) -> list[Saved]:
        """Pin the helper's changes, and save those that git cannot hold. Returns what was saved."""
        saved = []
        if base and self._checkout.git_directory:
            saved += scaffolds.make_ordinary(self._checkout, base)
            tree = self._checkout.tree()
            if tree != base:
                before = self._commit(base, None, "Before the helper")
                self._git.run(
                    "update-ref", self.ref, self._commit(tree, before, "The helper's changes")
                )
            self._inventory.add_committed()
            self._inventory.add_caches()
        if rest := self._inventory.save_the_rest():
            saved.append(rest)
        self._checkout.remove()
        return saved

    def changed(self) -> tuple[str, ...]:
        if not self._git.resolve(self.ref):
            return ()
        return tuple(
            self._git.fields("diff-tree", "-r", "-z", "--name-only", f"{self.ref}^", self.ref)
        )

    def apply(self) -> None:
        """Make all of the changes or none, to the files alone."""
        patch = self._git.run(
            "diff-tree", "-p", "--binary", *PLAIN_DIFF, f"{self.ref}^", self.ref
        ).stdout
        with tempfile.TemporaryDirectory() as folder:
            index = Path(folder, "index")
            before = self._stage_present_files(index)
            patched = self._git.using(
                GIT_INDEX_FILE=str(shutil.copy(index, Path(folder, "patched")))
            )
            done = patched.attempt("apply", "--cached", "--whitespace=nowarn", stdin=patch)
            if done.code:
                raise self._conflict(done.stderr)
            try:
                move_files(self._git.using(_WHOLE), index, before, patched.text("write-tree"))
            except GatepostError as error:
                if error.code == ErrorCode.OVERLAP:
                    raise self._conflict(error.problem.message) from error
                raise

    def _stage_present_files(self, index: Path) -> str:
        """Fill an index with what the checkout has at the changed paths, and its attributes. Returns the tree."""
        git = self._git
        changes = differences(git, f"{self.ref}^", self.ref)
        attributes = git.fields(
            "ls-files", "-z", "-co", "--exclude-standard", ":(glob)**/.gitattributes"
        )
        present = {path for path in (*changes, *attributes) if file_at(git.cwd, path)}
        # Git converts a file by what the index had of it, so the helper's starting point goes in first.
        known = (
            f"{change.old.mode} {change.old.id}\t{path}\0"
            for path, change in changes.items()
            if change.old and (path in present or is_gitlink(change.old))
        )
        private = git.using(_WHOLE, GIT_INDEX_FILE=str(index))
        private.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(known)))
        listing = os.fsencode("".join(f"{path}\0" for path in present))
        private.run("update-index", "--add", "--replace", "-z", "--stdin", stdin=listing)
        return private.text("write-tree")

    def _conflict(self, cause: str) -> GatepostError:
        message = (
            "The changes no longer fit the checkout, which is as it was. Make them by "
            f"hand.\n{cause}"
        )
        return GatepostError("conflict", message, f"git show {self.ref}")

    def mark_accepted(self) -> None:
        """The pin itself says so, and since when, because it outlasts the ledger's record of its helper."""
        self._git.run(
            "update-ref", self.ref, self._commit(f"{self.ref}^{{tree}}", f"{self.ref}^", _ACCEPTED)
        )

    def _commit(self, tree: str, parent: str | None, subject: str) -> str:
        parents = ("-p", parent) if parent else ()
        return self._git.using(**_IDENTITY).text(
            "commit-tree", "--no-gpg-sign", *parents, "-m", subject, tree
        )


def release_pins(git: Git, days: float, *, dry_run: bool) -> int:
    """Unpin the changes that were accepted long enough ago, and return how many.

    Any others exist nowhere else, and stay.
    """
    before = time.time() - days * 86400
    spent = [
        pin.name
        for pin in dated_refs(git, PINS)
        if pin.subject == _ACCEPTED and pin.committed_at < before
    ]
    if not dry_run:
        git.run("update-ref", "--stdin", stdin="".join(f"delete {ref}\n" for ref in spent).encode())
    return len(spent)
