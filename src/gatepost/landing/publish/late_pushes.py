"""Correcting the history of a push that arrived after Gatepost had stopped waiting for it.

A push outlives the process that began it, and one that timed out may still be accepted. So a decision to publish that
has no outcome is compared with the remote's branches whenever they have been fetched.
"""

import re

from msgspec.structs import replace

from gatepost.core.goals.goal import Delivery, Goal, LandingOutcome, LandingResult, PublishIntent
from gatepost.core.goals.history import Decided, HistoryEntry, Noted, Published
from gatepost.core.text import short
from gatepost.ledger.clone.goals import Goals
from gatepost.project.clone import Clone

_MOST = 100


def review_branch(clone: Clone, goal: Goal, decision: PublishIntent) -> str:
    return "gatepost/" + re.sub(r"[^\w.-]+", "-", decision.branch or f"{goal.id}-{clone.key[:6]}")


def notice_late_arrivals(clone: Clone, goals: Goals, most: int = _MOST) -> None:
    """Look for the commits of the latest such decisions. Each costs a run of git."""
    for entry in goals.decided_without_result(most):
        assert isinstance(entry.fact, Decided)
        decision = entry.fact.decision
        if result := _arrival(clone, goals.get(entry.goal), decision):
            _correct(goals, entry, decision, result)


def _arrival(clone: Clone, goal: Goal, decision: PublishIntent) -> LandingResult | None:
    branches = f"refs/remotes/{decision.remote}/" if decision.remote else "refs/heads/"
    if decision.delivery is Delivery.PUSH and clone.git.is_ancestor(
        decision.candidate, branches + decision.target
    ):
        return LandingResult(LandingOutcome.EXACT, decision.base, decision.candidate)
    branch = review_branch(clone, goal, decision)
    if decision.delivery is Delivery.BRANCH and clone.git.is_ancestor(
        decision.candidate, branches + branch
    ):
        return LandingResult(LandingOutcome.OPEN, decision.base, decision.candidate, branch)
    return None


def _correct(
    goals: Goals, decided: HistoryEntry, decision: PublishIntent, result: LandingResult
) -> None:
    with goals.transaction():
        goal = goals.get(decided.goal)
        in_hand = goal.decision or (goal.occurrence == decision.occurrence and not goal.failure)
        if in_hand or _is_recorded(goals, goal, result.commit):
            return
        deciding = replace(goal, occurrence=decision.occurrence)
        goals.record(
            deciding,
            Noted(f"Correction: the push of {short(result.commit)} did arrive.", notable=True),
        )
        goals.record(deciding, Published(result, late=True))
        goals.change(goal, lambda now: knowing(now, result))


def knowing(goal: Goal, late: LandingResult) -> Goal:
    """Return the goal with a result that came after it had moved on, which keeps a retry from landing it again."""
    same = goal.candidate is not None and goal.candidate.commit == late.commit
    return replace(goal, result=late) if same and late.fate is LandingOutcome.EXACT else goal


def _is_recorded(goals: Goals, goal: Goal, commit: str) -> bool:
    """Whether this goal published the commit, or another did for which the same commit was handed in."""
    twins = goals.submitted(goal.submitted) if goal.submitted else [goal]
    facts = (entry.fact for twin in twins for entry in goals.history(twin.number))
    published = (fact.result for fact in facts if isinstance(fact, Published))
    return any(
        result.commit == commit and result.fate is not LandingOutcome.PRESENT
        for result in published
    )
