"""Taking in a branch or a range as a goal."""

import shlex
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.goal import GATES, Candidate, Delivery, Goal, Proposal, Step, Strategy
from gatepost.core.goals.history import Entered, Noted
from gatepost.core.text import nearest, printable, short
from gatepost.git.checkout.status import status
from gatepost.git.refs import branches
from gatepost.landing.commits import commits_between
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import steps
from gatepost.landing.goals.intake import MAX_REQUEST, add
from gatepost.landing.goals.pins import pin
from gatepost.landing.goals.status import landed_commit
from gatepost.landing.leaks import without_secrets
from gatepost.ledger.clone.goals import Goals


class HandedIn(Struct, frozen=True):
    """The goals for some branches, and a note for each branch that needs none."""

    goals: list[Goal]
    notes: tuple[str, ...]


def submit_branches(
    context: LandingContext, names: Sequence[str], strategy: Strategy | None, priority: int
) -> HandedIn:
    """Queue a goal for each branch that the target lacks, by default for the current one.

    If one name is bad, none is queued.
    """
    context.require_checks()
    tip = context.target.last_seen()
    drafts = []
    notes = []
    for name in dict.fromkeys(names or [_current_branch(context)]):
        draft = _draft(context, name, tip)
        if draft:
            drafts.append(replace(draft, strategy=strategy, priority=priority))
        else:
            notes.append(_nothing_to_land(context, name))
    for draft in drafts:
        _pin_and_share(context, draft)
    with context.goals.transaction():
        goals = [_enqueue(context, draft) for draft in drafts]
    return HandedIn(goals, tuple(notes))


def _nothing_to_land(context: LandingContext, name: str) -> str:
    git = context.clone.git
    target = context.target.label
    note = f"Nothing to land: {target} has all of {name}."
    if name == target:
        note = f"Nothing to land: {name} is the target, and changes land from other branches."
    if name == git.current_branch() and status(git):
        return f"{note} What is not committed does not land."
    return note


def _current_branch(context: LandingContext) -> str:
    branch = context.clone.git.current_branch()
    if branch is None:
        message = "No branch is checked out. Name what should land."
        raise GatepostError("no-branch", message, "gatepost land HEAD", Exit.USAGE)
    return branch


def _pin_and_share(context: LandingContext, draft: Goal) -> None:
    assert draft.source
    pin(context, draft, draft.source)
    context.fleet.share(context, draft, draft.source)


def _draft(context: LandingContext, name: str, tip: str) -> Goal | None:
    """Return the goal for a branch or a commit, not yet stored.

    None if the target has all of it.
    """
    git = context.clone.git
    on_branch = git.resolve(f"refs/heads/{name}")
    commit = on_branch or git.resolve(name)
    if commit is None:
        message = f"There is no branch `{name}`. {nearest(name, branches(git))}"
        raise GatepostError("no-such-branch", message, "git branch", Exit.USAGE)
    base = git.attempt("merge-base", tip, commit).text
    if base == commit and context.target.remote:
        base = git.attempt("merge-base", context.target.look(), commit).text
    if not base:
        next_command = f"git log --oneline {shlex.quote(name)}"
        if (context.clone.common / "shallow").exists():
            next_command = "git fetch --unshallow"
        message = f"{name} shares no history with {context.target.label}"
        raise GatepostError("unrelated", message, next_command)
    if base == commit:
        return None
    return _goal_for(context, base, commit, branch=name if on_branch else "")


def _goal_for(context: LandingContext, base: str, commit: str, branch: str) -> Goal:
    commits = commits_between(context.clone, base, commit)
    messages = "\n\n".join(member.message.strip() for member in commits)
    request = printable(f"{branch or short(commit)}: {messages}")
    return Goal(
        step=Step.QUALITY,
        request=without_secrets(context.clone, request)[:MAX_REQUEST],
        target=context.target.name,
        branch=branch,
        clone=context.clone.identity,
        conditions=context.checkouts.conditions(),
        submitted=commit,
        source=Candidate(base, commit, commits[-1].tree),
    )


def _enqueue(context: LandingContext, draft: Goal) -> Goal:
    """Store the draft as a new goal, or take up the goal that its commit already has."""
    goals = context.goals
    _retire_earlier(goals, draft)
    for goal in goals.submitted(draft.submitted):
        if goal.target != draft.target or goal.delivery is Delivery.ATTEST:
            continue
        if goal.step is Step.CANCELLED:
            continue
        landed = landed_commit(goal)
        if landed and context.clone.git.is_ancestor(landed, context.target.last_seen()):
            return goal
        if goal.step is not Step.DONE:
            return _take_up(context, goal, draft)
    return add(goals, replace(draft, proposal=_earlier_proposal(goals, draft)))


def _earlier_proposal(goals: Goals, draft: Goal) -> Proposal | None:
    """Return the review branch that an earlier goal of the same branch has left open."""
    earlier = goals.last_on(draft.branch) if draft.branch else None
    if earlier is None or steps.has_landed(earlier):
        return None
    return earlier.proposal


def _take_up(context: LandingContext, goal: Goal, draft: Goal) -> Goal:
    """Bring an unfinished goal into line with how its commit was handed in this time."""
    goals = context.goals
    if goal.step in (Step.FAILED, Step.BACKLOG) or goal.strategy != draft.strategy:
        again = replace(
            steps.move(goal, Step.QUALITY),
            source=goal.source if goal.authored else draft.source,
            strategy=draft.strategy,
            branch=draft.branch,
            clone=draft.clone,
            conditions=draft.conditions,
        )
        return goals.change(goal, lambda _: again, Entered(Step.QUALITY, "handed in again"))
    judged_here = goal.step in GATES and not goal.decision and not context.fleet.spread
    if judged_here and goal.conditions != draft.conditions:
        # What was found under the earlier caller's variables says nothing to this one.
        afresh = replace(steps.again(goal), conditions=draft.conditions)
        return goals.change(goal, lambda _: afresh)
    return goal


def _retire_earlier(goals: Goals, draft: Goal) -> None:
    """Cancel the goals for earlier commits of the draft's branch, so that only the latest lands."""
    if not draft.branch:
        return
    why = f"{draft.branch} was handed in again at {short(draft.submitted)}"
    for goal in goals.unfinished_on(draft.branch):
        is_earlier = goal.clone == draft.clone and goal.submitted != draft.submitted
        if is_earlier and not steps.has_landed(goal):
            entered = Entered(Step.CANCELLED, why)
            goals.change(goal, lambda current: steps.enter(current, Step.CANCELLED), entered)


def mended(context: LandingContext, goal: Goal) -> Goal | None:
    """Return a draft for the commit that the goal's branch has moved to, if it has anything new."""
    draft = _draft(context, goal.branch, context.target.last_seen())
    if draft is None or draft.submitted == goal.submitted:
        return None
    _pin_and_share(context, replace(draft, number=goal.number))
    return draft


def take_commits(goals: Goals, goal: Goal, draft: Goal) -> Goal:
    """Make a mended branch's commits the change of a failed goal, which is then to be retried."""

    def updated(current: Goal) -> Goal:
        assert current.failure
        return replace(
            current,
            request=draft.request if current.round == 1 else current.request,
            submitted=draft.submitted,
            source=draft.source,
            candidate=None,
            draft=None,
            authored=False,
            handoff="",
            failure=replace(current.failure, step=Step.QUALITY),
        )

    text = f"{goal.branch} has moved to {short(draft.submitted)}, which is taken instead"
    return goals.change(goal, updated, Noted(text))


def submit_range(context: LandingContext, text: str) -> Goal:
    """Queue BASE..COMMIT, or a commit alone, to be judged exactly as it is and attested."""
    git = context.clone.git
    target = context.target
    tip = target.look()
    start, dots, end = text.rpartition("..")
    commit = git.resolve(end or "HEAD")
    base = None
    if dots:
        base = git.resolve(start or "HEAD")
    elif commit:
        base = git.attempt("merge-base", tip, commit).text
    next_command = f"gatepost check {target.label}..HEAD"
    if not base or not commit or base == commit or not git.is_ancestor(base, commit):
        message = f"`{text}` is not a commit and an earlier base for it."
        raise GatepostError("bad-range", message, next_command, Exit.USAGE)
    if not git.is_ancestor(base, tip):
        message = f"The base {short(base)} is not on {target.label}, so its policy does not count."
        raise GatepostError("bad-range", message, next_command, Exit.USAGE)
    draft = replace(_goal_for(context, base, commit, ""), delivery=Delivery.ATTEST)
    _pin_and_share(context, draft)
    return add(context.goals, draft)
