"""Sending a candidate to the remote, from where the other nodes fetch it.

What reaches a remote cannot be taken back. So a commit is sent only after the same two guards as
at its publication: the scan for secrets, and the pre-push hook, which is often the team's own scan.
"""

from collections.abc import Iterable

from gatepost.core.error import GatepostError, Outage
from gatepost.core.goals.goal import Candidate, Delivery, Goal
from gatepost.git.remote import PUSH, pushed_refs
from gatepost.landing.context import LandingContext, remake_command, retry_command
from gatepost.landing.goals.pins import PINS
from gatepost.landing.leaks import leaks_of, refuse_leaks
from gatepost.landing.publish.lfs import upload_objects
from gatepost.landing.publish.pre_push import Update, ask_hook
from gatepost.landing.target import contact, review_branch
from gatepost.system import secrets


class HookRefused(GatepostError):
    """The pre-push hook keeps a commit off the remote."""


def send(context: LandingContext, goal: Goal, candidate: Candidate) -> None:
    """Put a commit and its LFS objects on the remote, under its pin's name."""
    target = context.target
    commit = candidate.commit
    ref = PINS + commit
    refuse_leaks(context, goal, leaks_of(context, candidate))
    # A remote that hangs is given up on sooner here than in a transfer.
    if target.remote_tip(ref) == commit:
        return
    _require_hook_to_pass(context, goal, candidate)
    failure = upload_objects(target, commit)
    if failure:
        raise Outage("remote-unreachable", failure, f"git lfs push {target.remote} {commit}")
    refusal = _push(context, f"{commit}:{ref}")
    # Another node may have made the same ref at the same moment.
    if refusal and target.remote_tip(ref) != commit:
        message = (
            f"{target.remote} rejected {ref}, by which the fleet passes a candidate on.\n{refusal}"
        )
        raise GatepostError("push-rejected", message, _next_command(goal))


def remove(context: LandingContext, commits: Iterable[str]) -> str:
    """Take commits off the remote. Return the remote's reason if it says no."""
    return _push(context, *(f":{PINS}{commit}" for commit in commits))


def _require_hook_to_pass(context: LandingContext, goal: Goal, candidate: Candidate) -> None:
    """Ask the hook about the branch that the commit is meant for.

    Many hooks pass over refs that are no branches. The hook is the target's, since the commit's own
    base may be older than the hook, or a candidate that has not landed.
    """
    target = context.target
    if context.delivery_of(goal) is Delivery.PUSH:
        update = Update(target.branch_ref, candidate.commit, expected=candidate.base)
    else:
        branch = review_branch(goal)
        update = Update(f"refs/heads/{branch}", candidate.commit, expected="")
    answer = ask_hook(context, target.last_seen(), update)
    if not answer.passed:
        message = (
            f"The fleet passes a candidate on through {target.remote}, and this one was not "
            f"sent.\n{answer.words}"
        )
        raise HookRefused("push-failed", message, _next_command(goal))


def _next_command(goal: Goal) -> str:
    if goal.number:
        return retry_command(goal)
    if goal.branch:  # which is being handed in, and has no goal yet
        return remake_command(goal)
    return "gatepost land"


def _push(context: LandingContext, *refspecs: str) -> str:
    """Return the remote's reason if it says no. Raise Outage if it gives no answer."""
    remote = context.target.remote
    done = contact(context.clone.git, *PUSH, "--", remote, *refspecs)
    if not done.code:
        return ""
    said = secrets.redact(done.stderr)
    if not any(ref.rejected_by_remote for ref in pushed_refs(done)):
        message = f"{remote} cannot be reached: {said}"
        raise Outage("remote-unreachable", message, f"git fetch {remote}")
    return said or "it gave no reason"
