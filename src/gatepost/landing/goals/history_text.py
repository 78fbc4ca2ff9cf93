"""A goal's history in words."""

from typing import assert_never

from msgspec import Struct

from gatepost.core.evidence import CheckResult, Ending
from gatepost.core.goals.goal import LandingOutcome, LandingResult
from gatepost.core.goals.history import (
    Built,
    Checked,
    Decided,
    Entered,
    Erred,
    Fact,
    Judged,
    Noted,
    Published,
    Reported,
    Requested,
    Staged,
    Waived,
)
from gatepost.core.text import counted, listed, short


class HistoryLine(Struct, frozen=True):
    text: str
    detail: str = ""


def narrate(fact: Fact) -> HistoryLine:  # noqa: C901
    match fact:
        case Requested():
            return HistoryLine(f"round {fact.round} was requested", fact.request)
        case Entered():
            return HistoryLine(
                f"→ {fact.step}" + (f" ({fact.why})" if fact.why else ""), fact.notes
            )
        case Reported():
            return HistoryLine(
                f"the {fact.role} ({fact.by}) "
                f"answered{_took(fact.usage.seconds, fact.usage.tokens)}",
                fact.notes,
            )
        case Built():
            replacing = f", replacing {short(fact.replaces.commit)}" if fact.replaces else ""
            built = (
                f"candidate {short(fact.candidate.commit)} on "
                f"{short(fact.candidate.base)}{replacing}"
            )
            return HistoryLine(built, "\n".join(fact.candidate.rewrites))
        case Checked():
            return _checked(fact)
        case Waived():
            return HistoryLine(
                f"check {fact.waiver.check} waived for {short(fact.waiver.commit)}",
                fact.waiver.reason,
            )
        case Judged():
            took = _took(fact.usage.seconds, fact.usage.tokens)
            return HistoryLine(
                f"verdict on {short(fact.commit)}: {fact.verdict.verdict} ({fact.by}){took}",
                fact.verdict.notes,
            )
        case Decided():
            return _decided(fact)
        case Staged():
            return HistoryLine(
                f"statement signed for {short(fact.commit)}, ahead of its publication"
            )
        case Published():
            return HistoryLine(
                outcome(fact.result) + (", after the goal had moved on" if fact.late else ""),
                fact.result.url,
            )
        case Erred():
            return HistoryLine(f"error: {fact.failure.problem.code}", fact.failure.problem.message)
        case Noted():
            return HistoryLine(fact.text)
        case _:
            assert_never(fact)


def outcome(result: LandingResult) -> str:
    if result.fate is LandingOutcome.OPEN:
        return f"open on {result.review_branch} as {short(result.commit)}"
    return (
        f"{result.fate}"
        if result.fate is LandingOutcome.PRESENT
        else f"{result.fate}: {short(result.commit)}"
    )


def how_it_failed(result: CheckResult) -> str:
    if result.ending is not Ending.EXITED:
        return f"timed out after {result.seconds:.0f} s"
    return (
        f"exited {result.exit_code}"
        if result.exit_code
        else f"changed {listed(result.altered)} while it ran"
    )


def _checked(fact: Checked) -> HistoryLine:
    result = fact.result
    where = f"the base {short(fact.commit)}" if fact.of_base else short(fact.commit)
    how = ", reused for the same tree" if fact.reused else _took(result.seconds, 0)
    if result.passed:
        return HistoryLine(f"check {result.name} passed on {where}{how}", f"$ {result.command}")
    return HistoryLine(
        f"check {result.name} {how_it_failed(result)} on {where}{how}",
        f"$ {result.command}\n{result.output}",
    )


def _decided(fact: Decided) -> HistoryLine:
    caveats = {
        f"bypassing {listed(fact.bypassed)}": fact.bypassed,
        "with no checks, as the policy allows": fact.unchecked,
        "with no reviewer, as the policy allows": fact.unreviewed,
    }
    parts = (
        f"decided to publish {short(fact.decision.candidate)}",
        *(text for text, holds in caveats.items() if holds),
    )
    return HistoryLine(", ".join(parts), fact.reason)


def _took(seconds: float, tokens: int) -> str:
    return (f" in {seconds:.1f} s" if seconds else "") + (
        f", {counted(tokens, 'token')}" if tokens else ""
    )
