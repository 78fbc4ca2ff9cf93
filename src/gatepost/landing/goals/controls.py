"""What an operator can do to a goal. Each takes the goal as it was seen, and is refused if that is stale."""

from msgspec.structs import replace

from gatepost.core.agent import Verdict
from gatepost.core.error import ErrorCode, Exit, GatepostError
from gatepost.core.goals.goal import Candidate, Delivery, Goal, Step, Waiver
from gatepost.core.goals.history import Built, Checked, Entered, Judged, Requested, Waived
from gatepost.core.text import nearest, short
from gatepost.landing.goals import steps
from gatepost.landing.goals.verdicts import PERSON, subject
from gatepost.ledger.clone.goals import Goals


def redirect(
    goals: Goals, goal: Goal, step: Step | None, notes: str, who: str, via: Delivery | None = None
) -> Goal:
    """Move a goal, or with no step retry it.

    A move sets the goal's verdicts aside. A retry does so only after a verdict that said no.
    """
    with goals.transaction():
        goal = goals.current(goal)
        if step:
            moved = steps.move(goal, step, notes)
            why = f"moved by {who}"
        else:
            moved = steps.retry(goal, notes)
            why = f"retried by {who}"
        was_rejected = goal.failure and goal.failure.problem.code == ErrorCode.REVIEW_FAILED
        if step or was_rejected:
            moved = replace(moved, fresh_after=goals.last_sequence())
        moved = replace(moved, delivery=via or goal.delivery)
        return goals.change(goal, lambda _: moved, Entered(moved.step, why, notes))


def transfer(goals: Goals, goal: Goal, node: str) -> Goal:
    """Start the step afresh on a node. What the old one still produces is recorded, and advances nothing."""
    if not steps.is_running(goal):
        message = f"No node is working on {goal.id}: it is in {goal.step}."
        raise GatepostError("wrong-step", message, f"gatepost goal show {goal.id}")
    entered = Entered(goal.step, f"transferred to {node}")
    return goals.change(goal, lambda current: replace(steps.again(current), assigned=node), entered)


def start_round(goals: Goals, goal: Goal, request: str) -> Goal:
    facts = Requested(goal.round + 1, request), Entered(Step.TODO, "a new round")
    return goals.change(goal, lambda current: steps.new_round(current, request), *facts)


def give_verdict(goals: Goals, goal: Goal, verdict: Verdict, commit: str | None) -> Goal:
    """Record a person's verdict. `commit` is the candidate that the person saw, if named."""
    with goals.transaction():
        goal = goals.current(goal)
        candidate = goal.candidate
        waiting = goal.waiting
        if candidate is None or waiting is None or waiting.code != ErrorCode.VERDICT_NEEDED:
            message = f"{goal.id} is not waiting for a verdict: it is in {goal.step}."
            raise GatepostError("wrong-step", message, f"gatepost goal show {goal.id}")
        if commit and not _names(commit, candidate):
            message = f"The candidate of {goal.id} is now {short(candidate.commit)}, not {commit}"
            raise GatepostError("stale-candidate", message, f"gatepost goal show {goal.id}")
        goals.record(
            goal,
            Judged(candidate.base, candidate.commit, verdict, "person"),
            subject(candidate, PERSON),
        )
        return goals.change(goal, lambda current: replace(current, waiting=None))


def approve(goals: Goals, goal: Goal) -> Goal:
    if goal.step is not Step.REVIEW or not steps.has_landed(goal):
        message = (
            f"{goal.id} is not waiting for approval: only a goal that has landed is. It is in "
            f"{goal.step}."
        )
        raise GatepostError("wrong-step", message, f"gatepost goal show {goal.id}")
    return goals.change(
        goal, lambda current: steps.enter(current, Step.DONE), Entered(Step.DONE, "approved")
    )


def waive(goals: Goals, goal: Goal, check: str, reason: str) -> Goal:
    """Let the present candidate through without a check that failed on it."""
    candidate = goal.candidate
    ran = (entry.fact for entry in goals.history(goal.number) if isinstance(entry.fact, Checked))
    failed = {
        checked.result.name
        for checked in ran
        if candidate and checked.commit == candidate.commit and not checked.result.passed
    }
    if candidate is None or check not in failed:
        message = (
            f"No check `{check}` has failed on the candidate of {goal.id}. "
            f"{nearest(check, failed) if failed else ''}"
        )
        raise GatepostError(
            "no-such-check", message.strip(), f"gatepost goal show {goal.id}", Exit.USAGE
        )
    waiver = Waiver(check, candidate.commit, reason)

    def waived(current: Goal) -> Goal:
        return replace(steps.enter(current, Step.QUALITY), waivers=(*current.waivers, waiver))

    return goals.change(goal, waived, Waived(waiver), Entered(Step.QUALITY))


def force_integration(goals: Goals, goal: Goal, commit: str, reason: str) -> Goal:
    """Have one of the goal's commits published, whatever its checks and review said."""
    built = [
        entry.fact.candidate
        for entry in goals.history(goal.number)
        if isinstance(entry.fact, Built)
    ]
    pinned = [
        candidate for candidate in (goal.source, *built) if candidate and _names(commit, candidate)
    ]
    if not pinned:
        message = f"{commit} is not a pinned candidate of {goal.id}"
        raise GatepostError("no-such-candidate", message, f"gatepost goal show {goal.id}")

    def forced(current: Goal) -> Goal:
        return replace(
            steps.enter(current, Step.GOVERNANCE, forced=True), candidate=pinned[-1], forced=reason
        )

    return goals.change(goal, forced, Entered(Step.GOVERNANCE, "forced", reason))


def force_done(goals: Goals, goal: Goal, reason: str) -> Goal:
    entered = Entered(Step.DONE, "forced, with nothing integrated", reason)
    return goals.change(goal, lambda current: steps.enter(current, Step.DONE, forced=True), entered)


def _names(prefix: str, candidate: Candidate) -> bool:
    """Return whether a prefix of at least seven characters names the candidate's commit."""
    return len(prefix) >= 7 and candidate.commit.startswith(prefix.lower())
