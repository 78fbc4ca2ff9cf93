"""Which recorded verdict counts for a candidate."""

from gatepost.config.roles import Binding
from gatepost.core.digest import digest
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.goals.history import Judged
from gatepost.ledger.clone.goals import Goals

PERSON = Binding(person=True)


def subject(candidate: Candidate, reviewer: Binding) -> str:
    """Return the key under which the ledger remembers a reviewer's verdict on a candidate."""
    who = "person" if reviewer.person else reviewer
    # The base settles the instructions, and the commit everything else that is judged.
    return digest(["verdict", candidate.base, candidate.commit, who])


def standing_verdict(
    goals: Goals, goal: Goal, candidate: Candidate, reviewer: Binding
) -> Judged | None:
    """Return the recorded verdict that counts for this goal's candidate, if there is one.

    A pass counts for its own goal. A fail counts for any goal, so that handing a commit in again
    buys no second opinion.
    """
    entry = goals.latest(subject(candidate, reviewer))
    if entry is None or not isinstance(entry.fact, Judged) or entry.sequence <= goal.fresh_after:
        return None
    if entry.goal == goal.number or entry.fact.verdict.verdict == "fail":
        return entry.fact
    return None
