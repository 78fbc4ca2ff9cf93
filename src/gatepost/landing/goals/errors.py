"""What follows a goal's error.

The user's handler is asked first, if there is one. Unless it moves the goal, the packaged handler
applies the remedy that `[on_error]` allows. With none, the goal fails.
"""

import time
from functools import partial
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gatepost.confinement.refusals import split_explanation
from gatepost.core.agent import AgentFailed, Brief, PersonNeeded
from gatepost.core.error import ErrorCode, GatepostError, Outage, Problem, SharedFailure
from gatepost.core.goals.goal import Failure, Goal, Hold, Step
from gatepost.core.goals.history import Entered, Erred, Noted, Remedy, Reported
from gatepost.core.stop import Stop
from gatepost.landing import roles
from gatepost.landing.context import LandingContext, retry_command
from gatepost.landing.goals import steps
from gatepost.landing.goals.controls import redirect
from gatepost.landing.goals.crashes import Attempts
from gatepost.landing.goals.recent import remedy_subject
from gatepost.landing.goals.remedies import choose_remedy
from gatepost.landing.pauses import GoalPauses

OUTPUT_KEPT = 8000


class HandlerAnswer(Struct, frozen=True):
    """What the user's error handler answers."""

    action: Literal["retry", "move", "cancel", "fail"]
    step: Step | None = None
    notes: str = ""


def fail(
    context: LandingContext, goal: Goal, error: GatepostError, tip: str, output: str = ""
) -> None:
    """Record a goal's error, and leave it to the user's handler or else to the packaged one."""
    names_its_end = error.downtime is not None and bool(error.downtime.until)
    if isinstance(error, Outage) and context.fleet.spread and not names_its_end:
        raise error  # the job goes back to the queue, and another node may get through
    problem = error.problem
    if isinstance(error, AgentFailed):
        output = error.output
    else:
        output, refusals = split_explanation(output)
        if refusals:
            problem = Problem(problem.code, f"{problem.message}\n{refusals}", retry_command(goal))
    if isinstance(error, AgentFailed) and error.downtime:
        problem = replace(problem, next=retry_command(goal))  # there is nothing to look into
    problem = _with_command_for_goal(goal, problem)

    handler = context.policy.on_error
    has_handler = bool(handler.command or handler.role)
    handled = has_handler and goal.errors_handled < handler.limit and not error.was_spared
    deadline = time.time() + handler.deadline if handled else 0
    failure = Failure(
        problem,
        goal.step,
        tip,
        output[-OUTPUT_KEPT:],
        deadline,
        shared=isinstance(error, SharedFailure),
        downtime=error.downtime,
    )

    def failing(current: Goal) -> Goal:
        return replace(current, failure=failure, node="", assigned="")

    with context.goals.transaction():
        goal = context.goals.change(goal, failing)
        if not error.was_spared:
            context.goals.record(goal, Erred(failure))
        if not handled:
            _remedy_or_give_up(context, goal)


def _with_command_for_goal(goal: Goal, problem: Problem) -> Problem:
    """Make the next command one that takes the goal on.

    An error from git, say, knows of no goal.
    """
    if "gatepost goal" in problem.next or "gatepost land" in problem.next:
        return problem
    message = f"{problem.message}\nTo look into it: {problem.next}"
    return Problem(problem.code, message, retry_command(goal))


def _remedy_or_give_up(context: LandingContext, goal: Goal, *why: Noted) -> None:
    """Apply the packaged handler's remedy to a goal that has a failure, or else fail the goal."""
    goals = context.goals
    with goals.transaction():
        goal = goals.current(goal)
        for note in why:
            goals.record(goal, note)
        history = goals.history(goal.number)
        chosen = choose_remedy(context.policy.on_error, goal, history, time.time())
        if chosen is None:
            goals.change(goal, _failed, Entered(Step.FAILED))
            return
        goals.record(goal, chosen, remedy_subject(chosen.remedy))
        setting = f"[on_error] {chosen.remedy}"
        match chosen.remedy:
            case Remedy.REPAIR:
                redirect(goals, goal, Step.IMPLEMENT, "", setting)
            case Remedy.REBUILD:
                redirect(goals, goal, None, "", setting)
            case Remedy.WAIT | Remedy.HOLD:
                goals.change(goal, partial(_held, chosen.hold))


def _failed(goal: Goal) -> Goal:
    return replace(steps.enter(goal, Step.FAILED), failure=goal.failure)


def _held(hold: Hold | None, goal: Goal) -> Goal:
    assert goal.failure
    return replace(steps.again(goal), failure=replace(goal.failure, hold=hold))


def handle(context: LandingContext, goal: Goal, stop: Stop) -> None:
    """Ask the user's handler, and do as it says. The context must have it in the role `handler`."""
    try:
        with Attempts(context.clone, goal.number, "handler").making(goal):
            _obey(context, goal, _ask_handler(context, goal, stop))
    except Outage:
        raise
    except GatepostError as error:
        text = f"The error handler did not act. {error.problem.message}"
        _remedy_or_give_up(context, goal, Noted(text))
    except PersonNeeded:
        _remedy_or_give_up(context, goal)


def _ask_handler(context: LandingContext, goal: Goal, stop: Stop) -> HandlerAnswer:
    failure = goal.failure
    assert failure
    remaining = failure.deadline - time.time()
    if remaining <= 0 or context.policy.binding("handler") is None:
        raise GatepostError(
            ErrorCode.TIMED_OUT,
            "Its deadline has passed, or it is no longer bound.",
            retry_command(goal),
        )
    error = {
        "code": failure.problem.code,
        "message": failure.problem.message,
        "step": failure.step,
        "output": failure.output,
    }
    with context.checkouts.borrow("review") as checkout:
        checkout.reset(context.target.last_seen())
        instructions = roles.packaged_instructions("handler")
        facts = roles.about(goal) | {"error": error}
        brief = Brief(
            role="handler",
            instructions=instructions,
            facts=facts,
            cwd=checkout.path,
            timeout=remaining,
        )
        answer = context.agents.run(brief, HandlerAnswer, stop, GoalPauses(context.goals, goal))
    context.goals.record(
        goal,
        Reported(
            "handler",
            answer.by,
            f"{answer.value.action}. {answer.value.notes}".strip(),
            answer.usage,
        ),
    )
    return answer.value


def _obey(context: LandingContext, goal: Goal, answer: HandlerAnswer) -> None:
    match answer.action:
        case "fail":
            _remedy_or_give_up(context, goal)
            return
        case "retry":
            step = None
        case "cancel":
            step = Step.CANCELLED
        case "move":
            step = answer.step
            if step is None or not steps.is_back(goal, step):
                message = "It may only move a goal back."
                raise GatepostError("wrong-step", message, retry_command(goal))

    def counting(current: Goal) -> Goal:
        return replace(current, errors_handled=current.errors_handled + 1)

    with context.goals.transaction():
        goal = context.goals.change(goal, counting)
        redirect(context.goals, goal, step, answer.notes, "the error handler")
