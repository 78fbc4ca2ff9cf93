"""Gathering what the signed statement of a landing will say."""

from collections.abc import Sequence

from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.goals.history import Judged
from gatepost.core.sandbox import lacks_of
from gatepost.landing.attest.statement import AttestedCheck, Landing
from gatepost.landing.context import LandingContext
from gatepost.landing.goals.verdicts import persons_verdict, standing_verdict
from gatepost.landing.leaks import Leak
from gatepost.landing.verify.diff_analysis import DiffAnalysis
from gatepost.landing.verify.observation import recorded
from gatepost.landing.verify.run_checks import last_result, waived
from gatepost.project import checks


class Evidence(Struct, frozen=True):
    """What the gates found for one candidate."""

    results: Sequence[CheckResult]
    review: Judged | None  # by the reviewer that the policy binds
    bypassed: tuple[str, ...] = ()


def evidence_when_forced(
    context: LandingContext,
    goal: Goal,
    candidate: Candidate,
    analysis: DiffAnalysis,
    leaks: Sequence[Leak],
) -> Evidence:
    """Return what the ledger has for a candidate that is forced through, and what it bypasses."""
    results = []
    bypassed = []
    for name in checks.due(context.policy, "land", analysis.changed):
        result = last_result(context, goal, name, candidate.tree)
        if result:
            results.append(result)
        if not (result and result.passed) and name not in waived(goal, candidate):
            bypassed.append(f"check {name}")

    review = None
    reviewer = context.policy.binding("reviewer")
    if reviewer and reviewer.person:
        carry = context.policy.land.carry
        review = persons_verdict(context.goals, goal, candidate, analysis.change, carry=carry)
    elif reviewer:
        review = standing_verdict(context.goals, goal, candidate, reviewer)
    if reviewer and (review is None or review.verdict.verdict != "pass"):
        bypassed.append("review")

    if analysis.gate_changes:
        bypassed.append("a person's verdict on a change to the gates")
    elif context.policy.land.confirm and not (reviewer and reviewer.person):
        bypassed.append("a person's confirmation")
    if leaks:
        bypassed.append("the scan for secrets")
    return Evidence(results, review, tuple(bypassed))


def describe_landing(
    context: LandingContext,
    goal: Goal,
    candidate: Candidate,
    analysis: DiffAnalysis,
    evidence: Evidence,
    person: Judged | None,
) -> Landing:
    """Return the content of the statement. `person` is a person's verdict, if one was needed."""
    verdict = evidence.review or person
    approver = ""
    if person and (analysis.gate_changes or evidence.review):
        approver = person.by
    read = person or evidence.review
    carried_from = None
    if read and read.verdict.verdict == "pass" and read.commit != candidate.commit:
        carried_from = read.commit
    return Landing(
        target=goal.target,
        base=candidate.base,
        commit=candidate.commit,
        tree=candidate.tree,
        policy=digest(context.policy),
        checks=tuple(AttestedCheck.of(result) for result in evidence.results),
        verdict=verdict.verdict.verdict if verdict else "none",
        reviewer=verdict.by if verdict else "",
        approver=approver,
        carried_from=carried_from,
        tests=recorded(context, goal, candidate),
        rewrites=candidate.rewrites,
        waived=tuple(sorted(waived(goal, candidate))),
        bypassed=evidence.bypassed,
        forced=bool(goal.forced),
        no_reviewer=context.policy.binding("reviewer") is None,
        no_checks=context.lacks_checks,
        confinement=_confinement(evidence),
        confinement_lacked=lacks_of(_confinement(evidence)),
    )


def _confinement(evidence: Evidence) -> str:
    """Return the mechanism that confined every check and the review, if one did."""
    mechanisms = {result.confinement for result in evidence.results}
    if evidence.review:
        mechanisms.add(evidence.review.confinement)
    if len(mechanisms) != 1:
        return "none"
    return mechanisms.pop()
