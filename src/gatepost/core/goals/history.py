"""What can happen to a goal. History is only ever appended to."""

from enum import StrEnum

from msgspec import Struct

from gatepost.core.agent import Usage, Verdict
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import (
    Candidate,
    Failure,
    Hold,
    LandingOutcome,
    LandingResult,
    PublishIntent,
    Step,
    Waiver,
)
from gatepost.core.suite import SomeTests, SuiteFacts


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


class Batched(_Fact, frozen=True, tag="batched"):
    """The goal's candidate is to be checked together with others."""

    goals: tuple[int, ...]
    top: str  # the last one's candidate, which has them all


class Checked(_Fact, frozen=True, tag="checked"):
    commit: str
    result: CheckResult
    reused: bool = False
    of_base: bool = False
    crowded: bool = False  # other candidates' checks ran at the same time
    of_batch: bool = False  # `commit` is the top of the goal's batch, and not its own candidate


class Reran(_Fact, frozen=True, tag="reran"):
    """One use of `[on_error] rerun`. If it has `tests`, they were first run alone."""

    check: str
    tree: str
    use: int
    most: int
    tests: SomeTests = SomeTests()
    failed_again: bool = False  # so the whole check was not run
    seconds: float = 0


class Flaked(_Fact, frozen=True, tag="flaked"):
    """Tests both passed and failed on one tree. With none, a check as a whole did."""

    check: str
    tree: str
    tests: SomeTests = SomeTests()
    alone: bool = False  # they passed only when run alone


class Observed(_Fact, frozen=True, tag="observed"):
    """The facts about a candidate's tests."""

    base: str
    commit: str
    facts: SuiteFacts
    seconds: float = 0
    top: str = ""  # the commit that the checks ran on


class Probed(_Fact, frozen=True, tag="probed"):
    """A run of only some tests, which had failed in the goal's batch."""

    commit: str
    check: str
    tried: int
    failing: tuple[str, ...] = ()
    failure: CheckResult | None = None  # the run, if any failed in it
    seconds: float = 0


class Waived(_Fact, frozen=True, tag="waived"):
    waiver: Waiver


class Judged(_Fact, frozen=True, tag="judged"):
    base: str
    commit: str
    verdict: Verdict
    by: str
    usage: Usage = Usage()
    confinement: str = "none"
    change: str = ""  # in a person's verdict, the digest of the change that they read
    dropped_redirect: str = ""  # a step that the reviewer named, and had no leave to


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


class Remedy(StrEnum):
    """What the packaged error handler can do about an error."""

    REPAIR = "repair"
    REBUILD = "rebuild"
    WAIT = "wait"
    HOLD = "hold"  # stay in the queue behind a paused binding, with no process waiting


class Remedied(_Fact, frozen=True, tag="remedied"):
    """One use of the packaged error handler."""

    remedy: Remedy
    code: str  # of the error, and
    step: Step  # where it happened
    use: int = 0  # of a repair or a rebuild: which one this is, and
    most: int = 0  # how many the policy allows
    hold: Hold | None = None


class BindingPaused(_Fact, frozen=True, tag="binding-paused"):
    """No goal may use a binding before `until`, except the one that probes it."""

    label: str
    reason: str
    until: float
    outages: int = 1  # attempts in a row that met the outage
    stated: bool = False  # the provider named the time
    probe: int = 0  # the goal whose attempt is finding out whether the outage is over


class BindingResumed(_Fact, frozen=True, tag="binding-resumed"):
    label: str


class Noted(_Fact, frozen=True, tag="noted"):
    text: str
    notable: bool = False  # worth saying when the command ends
    usage: Usage = Usage()
    work: Candidate | None = None  # what an agent had written when it failed


Fact = (
    Requested
    | Entered
    | Reported
    | Built
    | Batched
    | Checked
    | Reran
    | Flaked
    | Observed
    | Probed
    | Waived
    | Judged
    | Decided
    | Staged
    | Published
    | Erred
    | Remedied
    | BindingPaused
    | BindingResumed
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
        case Probed():
            return Usage(seconds=fact.seconds)
        case Checked(reused=False):
            return Usage(seconds=fact.result.seconds)
        case Reran() | Observed():
            return Usage(seconds=fact.seconds)
    return Usage()
