"""Merging two commits in the object store."""

from gatepost.core.stop import Stop
from gatepost.git.commits import Merge, merge_trees
from gatepost.git.config.commands import merge_drivers
from gatepost.landing.context import LandingContext


def merge(context: LandingContext, ours: str, theirs: str) -> Merge:
    """Merge two commits, with the project's merge drivers if it has any.

    In the user's checkout a merge driver is not run, and counts as a conflict. The merge is then
    made again in a checkout of the target, where the driver runs confined.
    """
    merged = merge_trees(context.clone.git, ours, theirs)
    if not merged.has_conflicts or not merge_drivers(context.clone.configuration()):
        return merged
    with context.checkouts.borrow("merge") as checkout:
        context.checkouts.prepare(checkout, context.target.last_seen(), context.policy, Stop())
        return merge_trees(checkout.git, ours, theirs)
