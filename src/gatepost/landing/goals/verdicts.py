"""Which recorded verdict counts for a candidate."""

from gatepost.config.roles import Binding
from gatepost.core.digest import digest
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.goals.history import Judged
from gatepost.ledger.clone.goals import Goals

PERSON = Binding(person=True)


def subject(candidate: Candidate, reviewer: Binding) -> str:
    # The base settles the instructions, and the commit everything else that is judged.
    return digest(
        ["verdict", candidate.base, candidate.commit, "person" if reviewer.person else reviewer]
    )


def standing_verdict(
    goals: Goals, goal: Goal, candidate: Candidate, reviewer: Binding
) -> Judged | None:
    """A pass counts for its own goal. A fail counts for any, so that handing it in again buys no second opinion."""
    entry = goals.latest(subject(candidate, reviewer))
    if entry is None or not isinstance(entry.fact, Judged) or entry.sequence <= goal.fresh_after:
        return None
    return entry.fact if entry.goal == goal.number or entry.fact.verdict.verdict == "fail" else None
