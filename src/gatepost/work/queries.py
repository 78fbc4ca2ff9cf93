"""What the rest of Gatepost asks of the work gate. Where no work was ever done, nothing is opened."""

from gatepost.project.clone import Clone
from gatepost.work import attention
from gatepost.work.commits.provenance import Provenance, provenance_of
from gatepost.work.opening import opened


def provenance(clone: Clone, *revisions: str) -> Provenance | None:
    """Return the plan, evidence and declared facts behind the commits that `rev-list` lists."""
    if not _was_used(clone):
        return None
    commits = clone.git.attempt("rev-list", *revisions).text.split()
    if not commits:
        return None
    with opened(clone) as checkout:
        return provenance_of(checkout, commits)


def needing_attention(clone: Clone) -> list[attention.Attention]:
    if not _was_used(clone):
        return []
    with opened(clone) as checkout:
        return attention.needing_attention(checkout)


def expire_checkpoints(clone: Clone) -> None:
    if _was_used(clone):
        with opened(clone) as checkout:
            checkout.expire()


def _was_used(clone: Clone) -> bool:
    return clone.initialised and (clone.state / "snapshots").exists()
