"""What has been found wrong with a goal's change, and is not known to be mended."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from gatepost.core.error import ErrorCode
from gatepost.core.goals.history import (
    Built,
    Checked,
    Erred,
    Fact,
    HistoryEntry,
    Judged,
    Published,
    Requested,
)

# The errors that say something about the change, and so that an implementer can mend.
FINDING_CODES = (ErrorCode.CHECK_FAILED, ErrorCode.REVIEW_FAILED, ErrorCode.CONFLICT)


class OpenFinding(Struct, frozen=True, omit_defaults=True):
    """A finding as an agent is told of it."""

    code: str
    message: str
    output: str = ""


class _Source(NamedTuple):
    """Who made a finding. Only the same source can close it."""

    code: str
    name: str = ""  # of the check, or the kind of reviewer; none for a forge or a conflict


def this_round(history: Sequence[HistoryEntry]) -> Sequence[HistoryEntry]:
    """Return the part of a goal's history since its latest request."""
    starts = [place for place, entry in enumerate(history) if isinstance(entry.fact, Requested)]
    return history[max(starts, default=0) :]


def open_findings(history: Sequence[HistoryEntry]) -> list[OpenFinding]:
    """Return the findings of this round whose source has not passed the change since.

    A new failure of a check replaces its older one. A reviewer's findings add up, since a later
    review need not repeat an earlier one.
    """
    found: dict[_Source, list[OpenFinding]] = {}
    last_to_fail: dict[str, _Source] = {}  # by the error's code
    for entry in this_round(history):
        fact = entry.fact
        if isinstance(fact, Erred):
            failure = fact.failure
            code = failure.problem.code
            if code not in FINDING_CODES or failure.shared:
                continue
            finding = OpenFinding(code, failure.problem.message, failure.output)
            findings = found.setdefault(last_to_fail.pop(code, _Source(code)), [])
            if code != ErrorCode.REVIEW_FAILED:
                findings.clear()
            if finding not in findings:
                findings.append(finding)
            continue
        source, passed = _judgement(fact)
        if source and passed:
            found.pop(source, None)
            last_to_fail.pop(source.code, None)
        elif source:
            last_to_fail[source.code] = source
    return [finding for findings in found.values() for finding in findings]


def _judgement(fact: Fact) -> tuple[_Source | None, bool]:
    """Return the source of findings that a fact speaks for, and whether it is content."""
    match fact:
        case Checked(of_base=False):
            return _Source(ErrorCode.CHECK_FAILED, fact.result.name), fact.result.passed
        case Judged():
            who = "person" if fact.by == "person" else "agent"
            return _Source(ErrorCode.REVIEW_FAILED, who), fact.verdict.verdict == "pass"
        case Built():
            return _Source(ErrorCode.CONFLICT), True
        case Published():  # the forge runs its checks anew
            return _Source(ErrorCode.CHECK_FAILED), True
    return None, False
