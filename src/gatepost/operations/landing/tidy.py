"""`land --tidy`: completes the work of a branch that has landed, and drops the branch."""

import shlex

from gatepost.app import App
from gatepost.app.work import checkout, is_on
from gatepost.core.error import GatepostError
from gatepost.core.text import printable, short
from gatepost.git.checkout.status import status
from gatepost.git.move import move_checkout
from gatepost.git.repository import worktrees
from gatepost.landing.context import LandingContext
from gatepost.landing.goals.status import landed_commit
from gatepost.work.commands.landed import complete_works


def tidy_up(app: App, context: LandingContext, branch: str) -> list[str]:
    """Tidy up after a branch if all of it has landed, and return what was done or left."""
    git = app.clone.git
    tip = git.resolve(f"refs/heads/{branch}")
    if tip is None:
        return []
    name = printable(branch)
    how = _how_landed(context, tip)
    if how is None:
        return [f"{name} is kept, since it is not on {context.target.label}."]
    again = f"gatepost land --tidy {shlex.quote(name)}"
    holder = next((tree.path for tree in worktrees(git) if tree.branch == branch), None)
    if holder and status(git.at(holder)):
        return [f"{name} and its work are kept, as not all is committed. Afterwards: {again}"]

    notes = []
    if is_on(app):
        with checkout(app) as here:
            by = "person" if app.caller.operator else "agent"
            notes = complete_works(here, branch, tip, by, how)
    if branch == context.target.name:
        return notes
    if holder and holder.resolve() != app.clone.root:
        remove = f"git worktree remove {shlex.quote(printable(str(holder)))}"
        return [*notes, f"{name} is kept, as a worktree has it. To drop it: {remove} && {again}"]
    try:
        if holder:
            notes.append(_leave(context, branch, tip))
        git.run("branch", "--delete", "--force", "--", branch)
    except GatepostError as error:
        return [*notes, f"{name} is kept. {error.problem.message}"]
    return [*notes, f"{name} is dropped. It was {short(tip)}"]


def _how_landed(context: LandingContext, commit: str) -> str | None:
    """Return in words how a commit reached the target, itself or rebuilt, or None if it has not."""
    git = context.clone.git
    target = context.target.last_seen()
    for goal in context.goals.submitted(commit):
        landed = landed_commit(goal)
        if landed and git.is_ancestor(landed, target):
            return f"landed as {goal.id}"
    return f"{context.target.label} has all of it" if git.is_ancestor(commit, target) else None


def _leave(context: LandingContext, branch: str, tip: str) -> str:
    """Move the caller's checkout from a branch to the target, all or nothing, and return a note.

    HEAD is detached there if the local target is behind, or another checkout has it.
    """
    git = context.clone.git
    target = context.target
    new = target.last_seen()
    if new != tip:
        move_checkout(git, f"refs/heads/{branch}", tip, new)
    is_taken = any(tree.branch == target.name for tree in worktrees(git))
    if is_taken or git.resolve(target.branch_ref) != new:
        git.run("update-ref", "--no-deref", "-m", "gatepost: tidy", "HEAD", new)
        return f"This checkout is now at {target.label}, on no branch."
    git.run("symbolic-ref", "-m", "gatepost: tidy", "HEAD", target.branch_ref)
    return f"This checkout is now on {target.name}."
