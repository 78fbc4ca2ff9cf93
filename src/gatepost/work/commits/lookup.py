"""Looks up the work behind a range of commits, for the statement of a landing."""

from gatepost.project.clone import Clone
from gatepost.work.commits.provenance import Provenance, provenance_of
from gatepost.work.opening import opened, was_used


def provenance(clone: Clone, *revisions: str) -> Provenance | None:
    """Return the plan, evidence and declared facts behind the commits that `rev-list` lists."""
    if not was_used(clone):
        return None
    commits = clone.git.attempt("rev-list", *revisions).lines
    if not commits:
        return None
    with opened(clone) as checkout:
        return provenance_of(checkout, commits)
