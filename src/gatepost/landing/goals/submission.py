"""Taking in a branch or a range as a goal."""

import shlex
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.goal import GATES, Candidate, Delivery, Goal, Step, Strategy
from gatepost.core.goals.history import Entered
from gatepost.core.text import nearest, printable, short
from gatepost.landing.commits import commits_between
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import steps
from gatepost.landing.goals.intake import MAX_REQUEST, add
from gatepost.landing.goals.pins import pin
from gatepost.ledger.clone.goals import Goals
from gatepost.system import secrets


class HandedIn(Struct, frozen=True):
    goals: list[Goal]
    notes: tuple[str, ...]


def submit_branches(
    context: LandingContext, names: Sequence[str], strategy: Strategy | None, priority: int
) -> HandedIn:
    """A goal for each branch that the target lacks, or with no names for the current one. One bad name stops all."""
    context.require_checks()
    tip = context.target.last_seen()
    named = {name: _draft(context, name, tip) for name in names or [_current_branch(context)]}
    drafts = [
        replace(draft, strategy=strategy, priority=priority) for draft in named.values() if draft
    ]
    for draft in drafts:
        _pin_and_share(context, draft)
    with context.goals.transaction():
        goals = [_enqueue(context, draft) for draft in drafts]
    return HandedIn(
        goals, tuple(_nothing_to_land(context, name) for name, draft in named.items() if not draft)
    )


def _nothing_to_land(context: LandingContext, name: str) -> str:
    git = context.clone.git
    target = context.target.label
    note = f"Nothing to land: {target} has all of {name}."
    if name == target:
        note = f"Nothing to land: {name} is the target, and changes land from other branches."
    if name == git.current_branch() and git.text("status", "--porcelain"):
        return f"{note} What is not committed does not land."
    return note


def _current_branch(context: LandingContext) -> str:
    if branch := context.clone.git.current_branch():
        return branch
    message = "No branch is checked out. Name what should land."
    raise GatepostError("no-branch", message, "gatepost land HEAD", Exit.USAGE)


def _pin_and_share(context: LandingContext, draft: Goal) -> None:
    assert draft.source
    pin(context, draft, draft.source)
    context.fleet.share(context, draft, draft.source)


def _draft(context: LandingContext, name: str, tip: str) -> Goal | None:
    git = context.clone.git
    on_branch = git.resolve(f"refs/heads/{name}")
    commit = on_branch or git.resolve(name)
    if commit is None:
        branches = git.text("for-each-ref", "--format=%(refname:short)", "refs/heads").splitlines()
        raise GatepostError(
            "no-such-branch",
            f"There is no branch `{name}`. {nearest(name, branches)}",
            "git branch",
            Exit.USAGE,
        )
    base = git.attempt("merge-base", tip, commit).text
    if base == commit and context.target.remote:
        base = git.attempt("merge-base", context.target.look(), commit).text
    if not base:
        shallow = (context.clone.common / "shallow").exists()
        next_command = (
            "git fetch --unshallow" if shallow else f"git log --oneline {shlex.quote(name)}"
        )
        raise GatepostError(
            "unrelated", f"{name} shares no history with {context.target.label}", next_command
        )
    return None if base == commit else _goal_for(context, base, commit, name if on_branch else "")


def _goal_for(context: LandingContext, base: str, commit: str, branch: str) -> Goal:
    commits = commits_between(context.clone, base, commit)
    messages = "\n\n".join(listed.message.strip() for listed in commits)
    request = secrets.redact(printable(f"{branch or short(commit)}: {messages}"))[:MAX_REQUEST]
    source = Candidate(base, commit, commits[-1].tree)
    return Goal(
        step=Step.QUALITY,
        request=request,
        target=context.target.name,
        branch=branch,
        clone=context.clone.identity,
        conditions=context.checkouts.conditions(),
        submitted=commit,
        source=source,
    )


def _enqueue(context: LandingContext, draft: Goal) -> Goal:
    """Handing in the same commit again takes up the goal that it already has."""
    goals = context.goals
    _retire_earlier(goals, draft)
    for goal in goals.submitted(draft.submitted):
        if (
            goal.target != draft.target
            or goal.delivery is Delivery.ATTEST
            or goal.step is Step.CANCELLED
        ):
            continue
        if (
            steps.has_landed(goal)
            and goal.result
            and context.clone.git.is_ancestor(goal.result.commit, context.target.last_seen())
        ):
            return goal
        if goal.step is Step.DONE:
            continue
        if goal.step in (Step.FAILED, Step.BACKLOG) or goal.strategy != draft.strategy:
            source = goal.source if goal.authored else draft.source
            again = replace(
                steps.move(goal, Step.QUALITY),
                source=source,
                strategy=draft.strategy,
                branch=draft.branch,
                clone=draft.clone,
                conditions=draft.conditions,
            )
            return goals.change(goal, lambda _: again, Entered(Step.QUALITY, "handed in again"))  # noqa: B023
        if (
            goal.conditions != draft.conditions
            and goal.step in GATES
            and not (goal.decision or context.fleet.spread)
        ):
            # What was found under the earlier caller's variables says nothing to this one.
            anew = replace(steps.again(goal), conditions=draft.conditions)
            return goals.change(goal, lambda _: anew)  # noqa: B023
        return goal
    return add(goals, draft)


def _retire_earlier(goals: Goals, draft: Goal) -> None:
    """Only the branch as it now is should land, and no stale goal should ask for attention."""
    for goal in goals.unfinished_on(draft.branch) if draft.branch else ():
        if (
            goal.clone == draft.clone
            and goal.submitted != draft.submitted
            and not steps.has_landed(goal)
        ):
            entered = Entered(
                Step.CANCELLED, f"{draft.branch} was handed in again at {short(draft.submitted)}"
            )
            goals.change(goal, lambda current: steps.enter(current, Step.CANCELLED), entered)


def submit_range(context: LandingContext, text: str) -> Goal:
    """BASE..COMMIT, or a commit alone, to be judged exactly as it is and attested."""
    git = context.clone.git
    tip = context.target.look()
    start, dots, end = text.rpartition("..")
    commit = git.resolve(end or "HEAD")
    base = (
        git.resolve(start or "HEAD")
        if dots
        else commit and git.attempt("merge-base", tip, commit).text
    )
    next_command = f"gatepost check {context.target.label}..HEAD"
    if not base or not commit or base == commit or not git.is_ancestor(base, commit):
        raise GatepostError(
            "bad-range",
            f"`{text}` is not a commit and an earlier base for it.",
            next_command,
            Exit.USAGE,
        )
    if not git.is_ancestor(base, tip):
        message = f"The base {short(base)} is not on {context.target.label}, so its policy does not count."
        raise GatepostError("bad-range", message, next_command, Exit.USAGE)
    draft = replace(_goal_for(context, base, commit, ""), delivery=Delivery.ATTEST)
    _pin_and_share(context, draft)
    return add(context.goals, draft)
