"""Publishing a judged commit: write the intent, do the effect, write the outcome.

Only the holder of the target's lease calls anything here.
"""

from msgspec.structs import replace

from gatepost.core.error import GatepostError, Outage
from gatepost.core.goals.goal import (
    Candidate,
    Delivery,
    Goal,
    LandingOutcome,
    LandingResult,
    PublishIntent,
)
from gatepost.core.goals.history import Decided, Entered, Fact, Noted, Published, Staged
from gatepost.core.text import headline, short
from gatepost.landing.attest.merge_detection import find_merged
from gatepost.landing.attest.signing import record
from gatepost.landing.attest.statement import Landing
from gatepost.landing.context import LandingContext, retry_command
from gatepost.landing.goals import steps
from gatepost.landing.goals.errors import fail
from gatepost.landing.goals.pins import PINS
from gatepost.landing.publish import forge
from gatepost.landing.publish.late_pushes import knowing, review_branch
from gatepost.landing.publish.pre_push import Update
from gatepost.landing.publish.push import Pushed, push
from gatepost.landing.target import race
from gatepost.ledger.clone.goals import Goals, Superseded


def delivery_of(context: LandingContext, goal: Goal) -> Delivery:
    return goal.delivery or Delivery(context.policy.land.via)


def integrate(
    context: LandingContext, goal: Goal, candidate: Candidate, landing: Landing
) -> LandingResult:
    goals = context.goals
    delivery = delivery_of(context, goal)
    decision = PublishIntent(
        goal.round,
        goal.occurrence,
        context.node,
        goal.branch,
        candidate.base,
        candidate.commit,
        goal.target,
        context.target.remote,
        delivery,
    )
    decided = Decided(
        decision, landing.bypassed, goal.forced, landing.no_checks, landing.no_reviewer
    )
    goals.change(goal, lambda current: replace(current, decision=decision), decided)
    statement = record(context.clone, landing, for_forge=delivery is not Delivery.PUSH)
    goals.record(goal, Staged(candidate.commit))
    try:
        result = _deliver(context, goal, decision, statement, landing)
    except Superseded:
        goals.record(goal, Noted(f"{short(candidate.commit)} was not published."))
        withdraw(goals, goal)
        raise
    settle(goals, goal, result)
    return result


def _deliver(
    context: LandingContext, goal: Goal, decision: PublishIntent, statement: str, landing: Landing
) -> LandingResult:
    """The occurrence is read again right before the effect starts. One that is under way then runs to its end."""
    match decision.delivery:
        case Delivery.PUSH:
            return _move_target(context, goal, decision, statement)
        case Delivery.BRANCH:
            return _propose(context, goal, decision, statement, landing)
        case Delivery.ATTEST:
            if (
                decision.remote
                and statement
                not in (pushed := _push(context, goal, decision, statement, "", "")).accepted
            ):
                raise _not_pushed(context, goal, pushed, statement)
            return LandingResult(LandingOutcome.ATTESTED, decision.base, decision.candidate)


def _move_target(
    context: LandingContext, goal: Goal, decision: PublishIntent, statement: str
) -> LandingResult:
    target = context.target
    base = decision.base
    commit = decision.candidate
    pushed = None
    if target.remote:
        pushed = _push(context, goal, decision, statement, target.branch_ref, base)
        moved = target.branch_ref in pushed.accepted
    else:
        moved = target.advance(base, commit, before=lambda: context.goals.current(goal))
    # A push can fail after it took effect, so only the target itself can say.
    if not moved and not context.clone.git.is_ancestor(commit, tip := target.look()):
        raise (
            _not_pushed(context, goal, pushed, target.branch_ref)
            if pushed and tip == base
            else race(target, goal.id, base, tip)
        )
    return LandingResult(LandingOutcome.EXACT, base, commit)


def _propose(
    context: LandingContext, goal: Goal, decision: PublishIntent, statement: str, landing: Landing
) -> LandingResult:
    target = context.target
    if not target.remote:
        message = "A review branch needs a remote. Set `[land] remote` in gatepost.toml."
        raise GatepostError("no-remote", message, retry_command(goal))
    branch = review_branch(context.clone, goal, decision)
    ref = f"refs/heads/{branch}"
    # It may replace only a commit that this clone judged, never one that somebody added there.
    there = target.remote_tip(ref) or ""
    expected = there if context.clone.git.resolve(PINS + there) else ""
    if ref not in (pushed := _push(context, goal, decision, statement, ref, expected)).accepted:
        raise _not_pushed(context, goal, pushed, ref)
    try:
        url = forge.open_request(
            context.clone.git,
            target.remote,
            branch,
            target.name,
            headline(goal.request),
            _summary(landing),
        )
    except GatepostError as error:
        context.goals.record(goal, Noted(error.problem.message, notable=True))
        url = None
    return LandingResult(LandingOutcome.OPEN, decision.base, decision.candidate, branch, url or "")


def _push(
    context: LandingContext,
    goal: Goal,
    decision: PublishIntent,
    statement: str,
    ref: str,
    expected: str,
) -> Pushed:
    pushed = push(
        context,
        decision.base,
        statement,
        Update(ref, decision.candidate, expected) if ref else None,
        before=lambda: context.goals.current(goal),
        note=lambda text: context.goals.record(goal, Noted(text, notable=True)),
    )
    if ref in pushed.accepted and statement not in pushed.accepted:
        text = (
            f"{decision.remote} did not take the signed statement. To send it: git push "
            f"{decision.remote} {statement}"
        )
        context.goals.record(goal, Noted(text, notable=True))
    return pushed


def _not_pushed(context: LandingContext, goal: Goal, pushed: Pushed, ref: str) -> GatepostError:
    remote = context.target.remote
    if ref not in pushed.declined:
        kind = Outage if pushed.broken else GatepostError
        return kind(
            "push-failed", f"The push to {remote} failed.\n{pushed.complaint}", retry_command(goal)
        )
    next_command = retry_command(goal) + (
        " --via branch" if ref == context.target.branch_ref else ""
    )
    return GatepostError(
        "push-rejected", f"{remote} rejected the push.\n{pushed.complaint}", next_command
    )


def _summary(landing: Landing) -> str:
    lines = [
        f"Gatepost judged `{landing.commit}` on `{landing.base}`. The evidence holds for "
        "that base alone.\n",
        *(
            f"- Check `{check.name}`: {'passed' if check.passed else 'failed'}"
            for check in landing.checks
        ),
        *(f"- Check `{name}`: waived" for name in landing.waived),
        f"- Verdict: {landing.verdict} ({landing.reviewer or 'no reviewer is bound'})",
        *(f"- Bypassed: {what}" for what in landing.bypassed),
        *(f"- {rewrite}" for rewrite in landing.rewrites),
    ]
    return "\n".join(lines)


def settle(goals: Goals, goal: Goal, result: LandingResult) -> None:
    """Record what git did against the occurrence that asked for it. Only if that is still current does it advance."""
    with goals.transaction():
        now = goals.get(goal.number)
        late = not goals.is_current(goal)
        earlier = (entry.fact for entry in goals.history(goal.number) if late)
        if not any(isinstance(fact, Published) and fact.result == result for fact in earlier):
            goals.record(goal, Published(result, late))
        if not goals.is_current(now):
            return  # the lease is another's now, who will learn the same from git
        facts: list[Fact] = []
        if late:
            settled = knowing(now, result)
        else:
            settled = steps.conclude(now, result)
            facts.append(Entered(settled.step))
        goals.change(now, lambda _: replace(settled, decision=None), *facts)


def withdraw(goals: Goals, goal: Goal) -> Goal:
    """The decision is known to have had no effect."""
    with goals.transaction():
        return goals.change(goals.get(goal.number), lambda current: replace(current, decision=None))


def reconcile(context: LandingContext, goal: Goal, tip: str) -> None:
    """Learn from git what became of a decision whose outcome was never written."""
    decision = goal.decision
    goals = context.goals
    assert decision
    deciding = replace(goal, occurrence=decision.occurrence)
    same_target = (decision.target, decision.remote) == (context.target.name, context.target.remote)
    if same_target and (result := _effect(context, goal, decision, tip)):
        settle(goals, deciding, result)
        return
    repeatable = same_target and decision.delivery is delivery_of(context, goal)
    repeatable = repeatable and context.fleet.obtain(context, decision.candidate)
    with goals.transaction():
        now = withdraw(goals, goal)
        if now.occurrence != decision.occurrence or now.failure:
            unseen = (
                f"{short(decision.candidate)} has not arrived. A push that is still under way "
                "may yet bring it."
            )
            goals.record(deciding, Noted(unseen))
        elif not repeatable:
            message = (
                f"The interrupted landing of {short(decision.candidate)} cannot be verified, and "
                "is not replayed."
            )
            fail(context, now, GatepostError("inputs-changed", message, retry_command(goal)), tip)
        elif decision.base != tip and decision.delivery is Delivery.PUSH:
            fail(context, now, race(context.target, goal.id, decision.base, tip), tip)


def _effect(
    context: LandingContext, goal: Goal, decision: PublishIntent, tip: str
) -> LandingResult | None:
    if decision.delivery is Delivery.PUSH and context.clone.git.is_ancestor(
        decision.candidate, tip
    ):
        return LandingResult(LandingOutcome.EXACT, decision.base, decision.candidate)
    # For a goal that still wants it, proposing again also opens the request.
    if (
        decision.delivery is Delivery.BRANCH
        and decision.remote
        and goal.occurrence != decision.occurrence
    ):
        branch = review_branch(context.clone, goal, decision)
        if context.target.remote_tip(f"refs/heads/{branch}") == decision.candidate:
            return LandingResult(LandingOutcome.OPEN, decision.base, decision.candidate, branch)
    return None


def review_proposals(context: LandingContext, tip: str) -> None:
    """See which review branches have been merged."""
    for goal in context.goals.proposed():
        assert goal.result
        fate = find_merged(context.clone.git, tip, goal.result.base, goal.result.commit).fate
        if fate is not LandingOutcome.OPEN and goal.step not in steps.FINAL:
            settle(context.goals, goal, replace(goal.result, fate=fate))
