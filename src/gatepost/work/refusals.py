"""Why a call or a commit may not go ahead, and the command to run next."""

import re
import shlex
from collections.abc import Collection, Iterable

from gatepost.core.error import GatepostError, Problem
from gatepost.core.text import listed, printable
from gatepost.work.state import drafts
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import SessionRecord, Work

OPEN = 'gatepost work open "TITLE" --depth direct-change'
VERIFY = "gatepost work verify"
STATUS = "gatepost work status"
NO_WORK = Problem(
    "no-work", "No work is open for this request. Open it (tool: work_open), then call again.", OPEN
)


def refuse(problem: Problem | None) -> None:
    """Raise a problem, if there is one."""
    if problem:
        raise GatepostError(problem.code, problem.message, problem.next)


def state_problem(work: Work) -> Problem | None:
    """Return a problem unless a work is active."""
    if work.finished:
        return Problem(
            "work-finished", f"Work {work.id} is {work.state}, and stays so. Open new work.", OPEN
        )
    if work.barred:
        return work.barred
    if work.state is WorkState.PAUSED:
        message = f"Work {work.id} is paused. Resume it (tool: work_resume), or open other work."
        return Problem("work-paused", message, f"gatepost work resume {work.id}")
    return None


def binding_problem(session: SessionRecord, work: Work | None) -> Problem | None:
    """Return a problem unless active work was opened or continued for the current request."""
    if work is None:
        return NO_WORK
    problem = state_problem(work)
    if problem or session.is_bound:
        return problem
    message = (
        f"Work {work.id} ({work.title}) belongs to an earlier request. Continue it if this request "
        "carries it on (tool: work_continue), or else open new work (tool: work_open)."
    )
    return Problem("stale-work", message, f"gatepost work continue {work.id}")


def depth_problem(work: Work) -> Problem | None:
    """Return a problem if a work is read-only, or needs a plan that is not accepted."""
    if work.depth is Depth.READ_ONLY:
        message = f"Work {work.id} is read-only. If the person asked for a change, raise its depth."
        command = f"gatepost work continue {work.id} --depth direct-change"
        return Problem("read-only", message, command)
    if work.depth is not Depth.PLANNED or drafts.is_accepted(work):
        return None
    cause = "no plan has been accepted"
    if work.plan and work.plan.acceptance:
        cause = "its plan was edited after it was accepted"
    message = (
        f"Work {work.id} is a planned change, and {cause}. Present the plan (tool: work_plan)."
    )
    command = "gatepost work plan" if work.plan else 'gatepost work plan "TEXT"'
    return Problem("plan-needed", message, command)


def change_problem(
    session: SessionRecord, work: Work | None, checkout: str, *, commits: bool = False
) -> Problem | None:
    """Return why a session's work does not let it change a checkout.

    Work that has no changes yet may follow an edit to another checkout.
    """
    problem = binding_problem(session, work)
    if problem or work is None:
        return problem
    if work.checkout != checkout and (commits or work.scope.paths):
        return other_checkout(work)
    return depth_problem(work)


def other_writer(checkout: str, work: Work | None) -> Problem:
    if work and not work.finished and work.checkout != checkout:
        message = (
            f"Another session is writing in {checkout}. Work {work.id} has its own checkout: "
            f"{work.checkout}"
        )
        return Problem("other-writer", message, f"cd {shlex.quote(printable(work.checkout))}")
    message = (
        f"Another session is writing in {checkout}, and a checkout has one writer at a time. "
        "Take a worktree of your own, or wait for that session's turn to end."
    )
    command = f"gatepost work continue {work.id}" if work and not work.finished else OPEN
    return Problem("other-writer", message, f"{command} --worktree")


def other_checkout(work: Work) -> Problem:
    message = (
        f"Work {work.id} has its changes in {work.checkout}. Work there, or open new work for "
        "this checkout."
    )
    return Problem("other-checkout", message, OPEN)


def unverified(work: Work, since: Collection[str] | None) -> Problem:
    """Return the refusal of unverified changes. `since` has what changed after the last pass, if
    any.
    """
    if since is None:
        cause = f"The changes of work {work.id} have not passed verification."
    elif since:
        cause = f"These changed after work {work.id} was verified: {paths(since)}."
    else:
        cause = (
            f"The pass of work {work.id} no longer holds: the checks have changed, or have "
            "failed since."
        )
    ways = (
        "Verify (tool: work_verify), or ask the person to let it through unverified (tool: "
        "work_waive)."
    )
    return Problem("unverified", f"{cause} {ways}", VERIFY)


def verify_again(*, staged: bool) -> str:
    return f"{VERIFY} --staged" if staged else VERIFY


def held_by(work: Work) -> str:
    return (
        f" The changes to {paths(work.scope.paths)} are those of work {work.id}: continue that "
        "to commit them."
    )


def swept_in(work: Work, foreign: Collection[str], holder: Work | None) -> Problem:
    """Return the refusal of a commit with others' changes, which may be those of the work `holder`."""
    unstage = _with_paths("git reset --quiet --", foreign)
    if holder:
        message = f"Work {work.id} did not change {paths(foreign)}.{held_by(holder)}"
        return Problem(
            "unrelated-files",
            message,
            unstage if work.scope.paths else f"gatepost work continue {holder.id}",
        )
    message = (
        f"Work {work.id} did not change {paths(foreign)}. Leave that out of the commit, "
        "or, if the person wants it in, ask them to agree (tool: work_adopt)."
    )
    return Problem("unrelated-files", message, unstage)


def not_agreed(foreign: Collection[str]) -> Problem:
    """Return the refusal of a commit with others' changes, about which nobody could be asked."""
    message = (
        f"This session did not change {paths(foreign)}. Leave that out of the commit. If the "
        "person wants it in, run `git add` and `git commit` with nothing else, and they are asked."
    )
    return Problem("unrelated-files", message, _with_paths("git reset --quiet --", foreign))


def not_resolution(work: Work, early: Collection[str]) -> Problem:
    message = (
        f"Work {work.id} changed {paths(early)} before this merge or rebase began, so that is no "
        f"part of resolving it. Leave it out of the commit, or verify first (`{VERIFY}`)."
    )
    return Problem("unverified", message, _with_paths("git reset --quiet --", early))


def left_out(work: Work, missing: Collection[str]) -> Problem:
    message = (
        "These files were verified, but are missing from this commit or differ in it: "
        f"{paths(missing)}. Stage them too, or have git ignore them if they are only output. "
        f"To commit a part of work {work.id}, run `{VERIFY} --staged`."
    )
    return Problem("files-left-out", message, _with_paths("git add --all --", missing))


def paths(names: Iterable[str]) -> str:
    return listed(map(printable, sorted(names)))


def _with_paths(start: str, names: Iterable[str]) -> str:
    """Return a git command with paths that count from the root, wherever the command is run."""
    return f"{start} {shlex.join(_pathspec(printable(name)) for name in sorted(names)[:200])}"


def _pathspec(path: str) -> str:
    return f":/{path}" if re.fullmatch(r"\w[^*?\[\\]*", path) else f":(top,literal){path}"
