"""Taking in a request as a goal."""

from gatepost.checkouts.private_values import private_values
from gatepost.core.error import ErrorCode, Exit, GatepostError
from gatepost.core.goals.goal import Goal
from gatepost.core.goals.history import Entered, Requested
from gatepost.ledger.clone.goals import Goals
from gatepost.project.clone import Clone
from gatepost.project.secret_scan import Scanner

MAX_REQUEST = 100_000
MAX_PRIORITY = 100_000


def valid_request(clone: Clone, text: str) -> str:
    """Return the text of a request, unless it is empty, is too long or holds a secret."""
    example = "gatepost goal add 'What should change'"
    if not text.strip() or len(text) > MAX_REQUEST:
        message = f"A goal needs a text of 1 to {MAX_REQUEST:,} characters."
        raise GatepostError("bad-request", message, example, Exit.USAGE)
    target = clone.target_ref(clone.policy.land.remote)
    kinds = Scanner(clone, (), private_values(clone), target).kinds_in(text)
    if kinds:
        message = (
            f"The text holds a secret ({kinds[0]}), which would reach prompts and commits. "
            "Leave it out."
        )
        raise GatepostError(ErrorCode.SECRET, message, example, Exit.USAGE)
    return text.strip()


def add(goals: Goals, goal: Goal) -> Goal:
    """Store a new goal, and return it with its number."""
    if abs(goal.priority) > MAX_PRIORITY:
        message = f"A priority lies between -{MAX_PRIORITY} and {MAX_PRIORITY}."
        raise GatepostError("bad-request", message, "gatepost goal add --help", Exit.USAGE)
    return goals.add(goal, Requested(goal.round, goal.request), Entered(goal.step))
