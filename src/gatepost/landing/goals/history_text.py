"""A goal's history in words, and what it needs from a person."""

from typing import assert_never

from msgspec import Struct

from gatepost.core.error import Exit, Problem
from gatepost.core.evidence import CheckResult, Ending
from gatepost.core.goals.goal import Goal, LandingOutcome, LandingResult, Step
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
from gatepost.core.text import counted, headline, listed, short
from gatepost.landing.goals import steps
from gatepost.ledger.clone.goals import Goals


class HistoryLine(Struct, frozen=True):
    text: str
    detail: str = ""


class GoalStatus(Struct, frozen=True):
    """Where a goal is, in brief."""

    id: str
    step: Step
    occurrence: int
    title: str
    branch: str
    candidate: str
    result: LandingResult | None
    problem: Problem | None  # why it failed, or what it waits for
    output: str = ""
    notes: tuple[str, ...] = ()

    @property
    def exit(self) -> Exit:
        if self.step in (Step.FAILED, Step.CANCELLED):
            return Exit.FAILED
        return Exit.WAITING if self.problem and self.result is None else Exit.DONE


def standing(goals: Goals, goal: Goal, notes: tuple[str, ...] = ()) -> GoalStatus:
    problem = goal.failure.problem if goal.failure else goal.waiting
    if earlier := unmet(goals, goal):
        message = f"{goal.id} comes after {listed(f'{it.id} ({it.step})' for it in earlier)}."
        problem = Problem("blocked", message, f"gatepost goal show {earlier[0].id}")
    commit = goal.candidate.commit if goal.candidate else ""
    output = goal.failure.output if goal.failure else ""
    title = headline(goal.request)
    return GoalStatus(
        goal.id,
        goal.step,
        goal.occurrence,
        title,
        goal.branch,
        commit,
        goal.result,
        problem,
        output,
        notes,
    )


def unmet(goals: Goals, goal: Goal) -> list[Goal]:
    """The goals that this one comes after, and that have not landed yet."""
    earlier = map(goals.get, goal.after if goal.step is Step.TODO else ())
    return [it for it in earlier if not steps.satisfies(it)]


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
