"""The steps outside the train, with their errors recorded. One machine and a fleet run the same."""

from msgspec.structs import replace

from gatepost.config.roles import Binding
from gatepost.core.agent import PersonNeeded
from gatepost.core.error import ErrorCode, GatepostError, Problem
from gatepost.core.goals.goal import Goal
from gatepost.core.goals.history import Noted
from gatepost.core.stop import Stop
from gatepost.landing.author import authoring
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import controls, errors, steps
from gatepost.landing.goals.crashes import Attempts
from gatepost.landing.takeover import drafts


def author_attempts(context: LandingContext, goal: Goal) -> Attempts:
    return Attempts(context.clone, goal.number, "author")


def author(context: LandingContext, goal: Goal, stop: Stop) -> None:
    """Do a goal's present step of authoring, and record how it ended."""
    try:
        with author_attempts(context, goal).making(goal):
            tip = context.target.look()
            context = context.at(tip)
            authoring.work_on(context, goal, tip, stop)
    except GatepostError as error:
        if error.code == ErrorCode.SESSION_STOPPED:
            controls.pause(context.goals, goal, "paused, since its agent was stopped")
        else:
            errors.fail(context, goal, error, context.target.last_seen())
    except PersonNeeded:
        waiting = Problem(
            "person-needed",
            f"{goal.id} waits in {goal.step} for a person at a terminal.",
            "gatepost run",
        )
        context.goals.change(goal, lambda current: replace(current, waiting=waiting))
    finally:
        _keep_work_if_paused(context, goal)


def _keep_work_if_paused(context: LandingContext, goal: Goal) -> None:
    now = context.goals.get(goal.number)
    if not steps.is_paused(now):
        return
    try:
        drafts.keep_agents_work(context, now, is_current=True)
    except GatepostError as error:
        text = f"The unfinished work of {goal.id} was not committed. {error.problem.message}"
        context.goals.record(now, Noted(text, notable=True))


def handle(context: LandingContext, goal: Goal, stop: Stop) -> None:
    """Pass a goal's error to the handler that `[on_error]` names."""
    context = context.at(context.target.last_seen())
    on_error = context.policy.on_error
    if on_error.command:
        handler = Binding(command=on_error.command)
    else:
        handler = context.policy.binding(on_error.role) or Binding(none=True)
    errors.handle(context.with_role("handler", handler), goal, stop)
