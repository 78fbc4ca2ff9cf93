"""What is done for a commit before its call runs, where commits verify by themselves.

Git's hook sees the tree that a commit finally holds, so the checks are best left to it. Three
things it cannot do. It cannot ask the person whether their own edits may go in. It cannot wait
long, since git holds its locks meanwhile. And in some hosts it does not run, or runs in a sandbox.
"""

import time
from contextlib import suppress

from msgspec import Struct

from gatepost.core.calls.effect import Analysis
from gatepost.core.calls.gate import GateInput, Question
from gatepost.core.error import GatepostError, Problem
from gatepost.core.hosts.profile import profile_of
from gatepost.work import evidence, implicit, target
from gatepost.work.calls import adoption, attribution
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands import approvals
from gatepost.work.commits import checking, prediction
from gatepost.work.commits.prediction import Forecast
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.records import Work
from gatepost.work.state.scope import Paths

_TO_ANSWER = 5  # seconds of a hook's patience that are left for the rest of its decision
# Git's hook judges a commit only while its call is under way.
_IN_BACKGROUND = Problem(
    "background-commit",
    "A commit in the background cannot be checked. Run it in the foreground.",
    "git commit",
)


class Prepared(Struct, frozen=True):
    """Why a commit's call may not run, or else what the person has to agree to first."""

    problem: Problem | None = None
    question: Question | None = None
    adopts: Paths = frozenset()  # the paths that the question is about


def prepare(checkout: WorkCheckout, gate_input: GateInput, analysis: Analysis) -> Prepared:
    """Do what git's hook cannot for a call that commits."""
    event = gate_input.event
    if event.action and event.action.background:
        return Prepared(_IN_BACKGROUND)
    hooked = checkout.hook.will_run(event.host, analysis)
    sandboxed = profile_of(event.host).capabilities.sandboxes_shell
    with checkout.observing(fresh=not hooked) as now:
        work = _settled_work(checkout, event.session, now)
        has_others = bool(checkout.uncommitted(now) - work.scope.paths)
        forecast = None
        if not hooked:
            forecast = prediction.forecast(checkout, now, analysis)
            problem = prediction.forecast_problem(checkout, now, forecast)
            if problem:
                return Prepared(problem)
        elif has_others or sandboxed:
            with suppress(GatepostError):  # git will say what is wrong with the command
                forecast = prediction.forecast(checkout, now, analysis)
        foreign: Paths = frozenset()
        if forecast:
            problem = None if hooked else target.policy_problem(checkout, now, forecast.tree)
            if problem:
                return Prepared(problem)
            foreign = evidence.foreign_paths(checkout, work, now, forecast.tree)
            work = adoption.take_over_left(checkout, work, now, foreign)
            foreign -= work.scope.paths

    if forecast and (not hooked or (sandboxed and _is_final(checkout, forecast))):
        problem = _checks_problem(checkout, work, forecast.tree, gate_input)
        # Git's hook can wait a little longer still.
        if problem and not (hooked and problem is checking.STILL_RUNNING):
            return Prepared(problem)
    else:
        checking.wait_for_checks(checkout, work, _patience(checkout, gate_input))
    if not foreign:
        return Prepared()
    return Prepared(None, approvals.adoption(checkout, work, now, foreign), foreign)


def _settled_work(checkout: WorkCheckout, session: str, now: Snapshot) -> Work:
    """Return the work that is to commit, with all that its calls have changed so far."""
    work = implicit.open_or_continue(checkout, session, now) or checkout.ledger.work_of(session)
    assert work  # or the call would have been refused
    attribution.settle_pending(checkout, now, lambda call: call.work == work.id)
    return attribution.caught_up(checkout, work, now)


def _is_final(checkout: WorkCheckout, forecast: Forecast) -> bool:
    """Return whether a commit will hold the tree that is forecast, which no hook can reformat."""
    return forecast.is_sure and not checkout.hook.has_pre_commit()


def _checks_problem(
    checkout: WorkCheckout, work: Work, tree: str, gate_input: GateInput
) -> Problem | None:
    if evidence.is_permitted(checkout, work, tree, whole=True):
        return None
    env = gate_input.host_environment() or checkout.clone.git.env
    return checking.checks_problem(checkout, work, tree, env, _patience(checkout, gate_input))


def _patience(checkout: WorkCheckout, gate_input: GateInput) -> float:
    """Return the seconds for which the call can be held. No lock is held meanwhile."""
    if gate_input.deadline is None:
        return checkout.policy.work.wait
    return gate_input.deadline - time.monotonic() - _TO_ANSWER
