"""What holds for a session that works on the target branch itself."""

from gatepost.config import POLICY_FILE
from gatepost.core.error import Problem
from gatepost.core.text import printable
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot

_BRANCH_OFF = "git switch --create NAME"


def branch_advice(checkout: WorkCheckout) -> str:
    """Return what to tell an agent that has changed a checkout in which it could not commit."""
    if checkout.policy.land.remote or not _is_on_target(checkout):
        return ""
    return (
        f"Gatepost: only landing moves {printable(checkout.clone.target)}, so a commit needs a "
        f"branch. Put `{_BRANCH_OFF}` before it. Your changes come along."
    )


def policy_problem(checkout: WorkCheckout, now: Snapshot, tree: str) -> Problem | None:
    """Return a problem if a commit would change the policy on the local target.

    Beside a remote's target, a commit there is not put to the person. But the local policy names
    that remote, so an agent could otherwise choose its own checks.
    """
    if not checkout.policy.commits_on_target or POLICY_FILE not in checkout.changed(now.head, tree):
        return None
    if not _is_on_target(checkout):
        return None
    message = (
        f"A change to {POLICY_FILE} reaches {printable(checkout.clone.target)} only by landing. "
        "Commit it on a branch."
    )
    return Problem("policy-on-target", message, _BRANCH_OFF)


def _is_on_target(checkout: WorkCheckout) -> bool:
    return checkout.clone.git.current_branch() == checkout.clone.target
