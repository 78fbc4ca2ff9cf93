"""What can happen to a goal. History is only ever appended to."""

from msgspec import Struct

from gatepost.core.agent import Usage, Verdict
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import (
    Candidate,
    Failure,
    LandingOutcome,
    LandingResult,
    PublishIntent,
    Step,
    Waiver,
)


class _Fact(Struct, frozen=True, omit_defaults=True, tag_field="kind"):
    """One row of history. Its tag and its fields' names are stored, and its class's name is not."""


class Requested(_Fact, frozen=True, tag="requested"):
    round: int
    request: str


class Entered(_Fact, frozen=True, tag="entered"):
    step: Step
    why: str = ""
    notes: str = ""


class Reported(_Fact, frozen=True, tag="reported"):
    role: str
    by: str
    notes: str
    usage: Usage


class Built(_Fact, frozen=True, tag="built"):
    candidate: Candidate
    replaces: Candidate | None = None


class Checked(_Fact, frozen=True, tag="checked"):
    commit: str
    result: CheckResult
    reused: bool = False
    of_base: bool = False
    crowded: bool = False  # other candidates' checks ran at the same time


class Waived(_Fact, frozen=True, tag="waived"):
    waiver: Waiver


class Judged(_Fact, frozen=True, tag="judged"):
    base: str
    commit: str
    verdict: Verdict
    by: str
    usage: Usage = Usage()
    confinement: str = "none"


class Decided(_Fact, frozen=True, tag="decided"):
    decision: PublishIntent
    bypassed: tuple[str, ...] = ()
    reason: str = ""
    unchecked: bool = False  # by the policy's explicit setting, as is
    unreviewed: bool = False


class Staged(_Fact, frozen=True, tag="staged"):
    """The local result: the commit and its statement are in place, and publication is incomplete."""

    commit: str


class Published(_Fact, frozen=True, tag="published"):
    result: LandingResult
    late: bool = False  # the goal had moved on, and stays where it is


class Erred(_Fact, frozen=True, tag="erred"):
    failure: Failure


class Noted(_Fact, frozen=True, tag="noted"):
    text: str
    notable: bool = False  # worth saying when the command ends
    usage: Usage = Usage()


Fact = (
    Requested
    | Entered
    | Reported
    | Built
    | Checked
    | Waived
    | Judged
    | Decided
    | Staged
    | Published
    | Erred
    | Noted
)


class HistoryEntry(Struct, frozen=True):
    sequence: int
    goal: int
    occurrence: int
    at: float
    fact: Fact


def is_landing(fact: Fact) -> bool:
    return isinstance(fact, Published) and fact.result.fate in (
        LandingOutcome.EXACT,
        LandingOutcome.NEWER_BASE,
    )


def usage_of(fact: Fact) -> Usage:
    match fact:
        case Reported() | Judged() | Noted():
            return fact.usage
        case Checked(reused=False):
            return Usage(seconds=fact.result.seconds)
    return Usage()
