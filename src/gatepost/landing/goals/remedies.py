"""The packaged error handler's choice: a pure function of the policy, the error and the history.

    a finding on an agent's change   repair    up to `repair` times in a round
    a race                           rebuild   up to `rebuild` times in a round
    an outage                        wait      up to `wait` seconds in a row

`errors.py` carries the choice out.
"""

from collections.abc import Sequence

from gatepost.config.landing import OnError
from gatepost.core.error import Downtime, Encounter, ErrorCode
from gatepost.core.goals.goal import GATES, Failure, Goal, Hold, Step
from gatepost.core.goals.history import Entered, HistoryEntry, Remedied, Remedy
from gatepost.landing.findings import FINDING_CODES, this_round
from gatepost.landing.pauses import pause_after


def choose_remedy(
    settings: OnError, goal: Goal, history: Sequence[HistoryEntry], now: float
) -> Remedied | None:
    """Return what to do about the goal's failure, or None if the goal is to fail."""
    failure = goal.failure
    assert failure
    if goal.forced:  # another attempt would not be the one that the operator asked for
        return None
    history = this_round(history)
    if failure.downtime:
        return _for_outage(settings.wait, failure, failure.downtime, history, now)
    if failure.problem.code == ErrorCode.RACE:
        return _counted(Remedy.REBUILD, settings.rebuild, failure, history)
    written_by_agent = goal.authored and not goal.branch
    if failure.problem.code in FINDING_CODES and written_by_agent and not failure.shared:
        return _counted(Remedy.REPAIR, settings.repair, failure, history)
    return None


def is_being_repaired(history: Sequence[HistoryEntry]) -> bool:
    """Return whether the goal was sent to its implementer by a repair, and is still there."""
    for entry in reversed(history):
        match entry.fact:
            case Remedied(remedy=Remedy.REPAIR):
                return True
            case Entered(step=step) if step is not Step.IMPLEMENT:
                return False
    return False


def _counted(
    remedy: Remedy, most: int, failure: Failure, history: Sequence[HistoryEntry]
) -> Remedied | None:
    facts = (entry.fact for entry in history)
    used = sum(isinstance(fact, Remedied) and fact.remedy is remedy for fact in facts)
    if used >= most:
        return None
    return Remedied(remedy, failure.problem.code, failure.step, used + 1, most)


def _for_outage(
    wait: float, failure: Failure, downtime: Downtime, history: Sequence[HistoryEntry], now: float
) -> Remedied | None:
    code = failure.problem.code
    waits = _waits_in_a_row(failure.step, history)
    deadline = (waits[0].at if waits else now) + wait
    until = downtime.until or min(now + pause_after(len(waits) + 1), deadline)
    if now < deadline and until <= deadline:
        return Remedied(Remedy.WAIT, code, failure.step, hold=Hold(until, deadline))

    # An outage fails the goal that met it first, and any whose last attempt came after a wait.
    is_spent = downtime.encounter is Encounter.FIRST or (
        downtime.encounter is Encounter.AGAIN and bool(waits)
    )
    if is_spent:
        return None
    return Remedied(Remedy.HOLD, code, failure.step, hold=Hold(until))


def _waits_in_a_row(step: Step, history: Sequence[HistoryEntry]) -> list[HistoryEntry]:
    """Return the goal's waits since it last got any further, failed or had another remedy."""
    # A goal that waited for its reviewer goes through its checks again.
    places = GATES if step in GATES else (step,)
    waits: list[HistoryEntry] = []
    for entry in history:
        match entry.fact:
            case Remedied(remedy=Remedy.WAIT) as waited if waited.step in places:
                waits.append(entry)
            case Remedied(remedy=Remedy.HOLD):
                pass
            case Remedied() | Entered(step=Step.FAILED):
                waits.clear()
    return waits
