"""A branch that builds on another's open request waits for it, and is then proposed alone."""

from gatepost.core.error import Problem
from gatepost.core.goals.goal import GATES, Delivery, Goal
from gatepost.landing.commits import commits_between
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import steps

STACKED = "stacked"


def wait_for_stack(context: LandingContext, goal: Goal) -> Problem | None:
    """Return why a goal has to wait, if it builds on a request that is open or about to be."""
    if context.delivery_of(goal) is not Delivery.BRANCH or not goal.submitted:
        return None
    beneath = _goal_beneath(context, goal)
    if beneath is None:
        return None
    name = f"{beneath.id} ({beneath.branch})" if beneath.branch else beneath.id
    url = beneath.result.url if beneath.result else ""
    message = f"{goal.id} builds on {name}, and waits for its request to be merged. {url}"
    return Problem(STACKED, message.rstrip(), "gatepost run")


def _goal_beneath(context: LandingContext, goal: Goal) -> Goal | None:
    assert goal.source
    goals = context.goals
    if not context.fleet.obtain(context, goal.submitted):
        return None
    proposed = {other.result.commit: other for other in goals.proposed() if other.result}
    # The last commit is the goal's own.
    commits = commits_between(context.clone, goal.source.base, goal.submitted)[:-1]
    for commit in reversed(commits):
        owners = goals.submitted(commit.id)
        # A branch that was handed in again has a later goal.
        for branch in {owner.branch for owner in owners if owner.branch}:
            owners += goals.unfinished_on(branch)
        if commit.id in proposed:
            owners.append(proposed[commit.id])
        for owner in owners:
            if _is_awaited(context, owner, goal):
                return owner
    return None


def _is_awaited(context: LandingContext, other: Goal, goal: Goal) -> bool:
    if other.number == goal.number or (other.branch and other.branch == goal.branch):
        return False
    if other.step in steps.FINAL or steps.has_landed(other):
        return False
    if other.waiting and other.waiting.code == STACKED and other.number > goal.number:
        # Two branches can each hold an earlier commit of the other, and one must go first.
        return context.clone.git.is_ancestor(other.submitted, goal.submitted)
    is_on_its_way = other.step in GATES and context.delivery_of(other) is Delivery.BRANCH
    return is_on_its_way or other.proposal is not None
