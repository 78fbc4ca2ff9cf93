"""Merging two commits in the object store."""

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.stop import Stop
from gatepost.git import Git
from gatepost.git.commands import merge_drivers
from gatepost.landing.context import LandingContext


def merge(context: LandingContext, ours: str, theirs: str) -> tuple[str, bool]:
    """The merged tree, and whether it has conflicts.

    In the user's checkout a merge driver is not run, and counts as a conflict. The merge is then made again in a
    checkout of the target, where the driver runs confined.
    """
    tree, conflicts = _merge_tree(context.clone.git, ours, theirs)
    if not conflicts or not merge_drivers(context.clone.configuration()):
        return tree, conflicts
    with context.checkouts.borrow("merge") as checkout:
        context.checkouts.prepare(checkout, context.target.last_seen(), context.policy, Stop())
        return _merge_tree(checkout.git, ours, theirs)


def _merge_tree(git: Git, ours: str, theirs: str) -> tuple[str, bool]:
    done = git.attempt("merge-tree", "--write-tree", "--name-only", "--no-messages", ours, theirs)
    if not done.text:
        raise GatepostError(
            ErrorCode.GIT_FAILED, f"`git merge-tree` failed: {done.stderr}", "git --version"
        )
    return done.text.partition("\n")[0], bool(done.code)
