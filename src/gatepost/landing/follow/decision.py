"""What to do about an open request: a pure function of what the forge and git say."""

from enum import Enum, auto

from msgspec import Struct

from gatepost.landing.forge.port import Ci, Rules, Standing, State


class Action(Enum):
    SETTLE = auto()  # it was merged
    END = auto()  # it was closed, or merged into another branch
    TAKE_IN = auto()  # somebody else pushed to it
    REPORT_CI = auto()
    REPORT_OBJECTION = auto()
    REPORT_DEQUEUED = auto()
    RESUME = auto()  # the finding that failed the goal is gone
    REBUILD = auto()
    MERGE = auto()  # or hand it to the merge queue


class Wait(Enum):
    """What a request waits for, as the end of a sentence."""

    FORGE = "the forge to catch up"
    TARGET = "somebody to aim it at the target again"
    DECISION = "a decision on its failure"
    CI = "its CI"
    OBJECTOR = "the reviewer who asked for changes"
    PERSON = "somebody to merge it"
    RULES = "the forge's rules to be met"
    QUEUE = "the merge queue"
    TURN = "its turn to be rebuilt on the moved target"


class Situation(Struct, frozen=True, kw_only=True):
    """All that the decision rests on."""

    standing: Standing
    judged: str  # the commit that was published
    branch_head: str  # as git has it, which a forge's API may lag behind
    is_astray: bool = False  # somebody has aimed it at another branch than the target
    has_failed: bool = False
    failed_on_forge: bool = False  # for a red CI or a request for changes
    has_new_objection: bool = False
    may_merge: bool = False
    was_queued: bool = False
    target_moved: bool = False
    is_next: bool = True  # no other request has been rebuilt and is about to merge


def decide(seen: Situation) -> Action | Wait:
    """Return the answer of the first row that applies."""
    standing = seen.standing
    is_content = standing.ci is not Ci.FAILED and not standing.objections
    is_outdated = seen.target_moved and not standing.has_queue
    table: list[tuple[bool, Action | Wait]] = [
        (standing.state is State.MERGED and not seen.is_astray, Action.SETTLE),
        (standing.state is not State.OPEN, Action.END),
        (seen.is_astray, Wait.TARGET),
        (seen.branch_head != seen.judged, Action.TAKE_IN),
        (standing.head != seen.judged, Wait.FORGE),
        (seen.failed_on_forge and is_content, Action.RESUME),
        (seen.has_failed, Wait.DECISION),
        (seen.has_new_objection, Action.REPORT_OBJECTION),
        (standing.ci is Ci.FAILED, Action.REPORT_CI),
        (bool(standing.objections), Wait.OBJECTOR),
        (standing.is_queued, Wait.QUEUE),
        (seen.was_queued, Action.REPORT_DEQUEUED),
        (standing.ci is Ci.RUNNING, Wait.CI),
        (not seen.may_merge, Wait.PERSON),
        (standing.rules is Rules.UNDECIDED, Wait.FORGE),
        (standing.rules is Rules.UNMET, Wait.RULES),
        (is_outdated and seen.is_next, Action.REBUILD),
        (is_outdated, Wait.TURN),
        (standing.rules is Rules.OUTDATED and not standing.has_queue, Wait.RULES),
    ]
    return next((answer for applies, answer in table if applies), Action.MERGE)
