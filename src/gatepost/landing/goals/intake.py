"""Taking in a request as a goal."""

from gatepost.core.error import ErrorCode, Exit, GatepostError
from gatepost.core.goals.goal import Goal
from gatepost.core.goals.history import Entered, Requested
from gatepost.ledger.clone.goals import Goals
from gatepost.system import secrets

MAX_REQUEST = 100_000
MAX_PRIORITY = 100_000


def valid_request(text: str) -> str:
    if not text.strip() or len(text) > MAX_REQUEST:
        message = f"A goal needs a text of 1 to {MAX_REQUEST:,} characters."
        raise GatepostError(
            "bad-request", message, "gatepost goal add 'What should change'", Exit.USAGE
        )
    for kind, _ in secrets.find(text):
        message = (
            f"The text holds a secret ({kind}), which would reach prompts and commits. Leave it "
            "out."
        )
        raise GatepostError(
            ErrorCode.SECRET, message, "gatepost goal add 'What should change'", Exit.USAGE
        )
    return text.strip()


def add(goals: Goals, goal: Goal) -> Goal:
    if abs(goal.priority) > MAX_PRIORITY:
        message = f"A priority lies between -{MAX_PRIORITY} and {MAX_PRIORITY}."
        raise GatepostError("bad-request", message, "gatepost goal add --help", Exit.USAGE)
    return goals.add(goal, Requested(goal.round, goal.request), Entered(goal.step))
