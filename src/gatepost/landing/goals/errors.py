"""An error goes to the `[on_error]` handler, if there is one. Otherwise, or if that does not act, the goal fails."""

import time
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from gatepost.confinement.refusals import explain
from gatepost.core.agent import AgentFailed, Brief, PersonNeeded
from gatepost.core.error import ErrorCode, GatepostError, Outage, Problem
from gatepost.core.goals.goal import Failure, Goal, Step
from gatepost.core.goals.history import Entered, Erred, Noted, Reported
from gatepost.core.stop import Stop
from gatepost.landing import roles
from gatepost.landing.context import LandingContext, retry_command
from gatepost.landing.goals import steps
from gatepost.landing.goals.controls import redirect
from gatepost.landing.goals.crashes import Attempts

OUTPUT_KEPT = 8000


class Remedy(Struct, frozen=True):
    """What the error handler answers."""

    action: Literal["retry", "move", "cancel", "fail"]
    step: Step | None = None
    notes: str = ""


def fail(
    context: LandingContext, goal: Goal, error: GatepostError, tip: str, output: str = ""
) -> None:
    """Record a goal's error, and leave it to the error handler or else fail the goal."""
    if isinstance(error, Outage) and context.fleet.spread:
        raise error  # a fleet waits it out
    problem = error.problem
    if isinstance(error, AgentFailed):
        output = error.output
    else:
        problem = _with_confinement_advice(context, goal, problem, output)
    problem = _with_command_for_goal(goal, problem)

    handler = context.policy.on_error
    handled = bool(handler.command or handler.role) and goal.errors_handled < handler.limit
    deadline = time.time() + handler.deadline if handled else 0
    failure = Failure(problem, goal.step, tip, output[-OUTPUT_KEPT:], deadline)

    def failing(current: Goal) -> Goal:
        return replace(current, failure=failure, node="", assigned="")

    with context.goals.transaction():
        goal = context.goals.change(goal, failing, Erred(failure))
        if not handled:
            _give_up(context, goal)


def _with_confinement_advice(
    context: LandingContext, goal: Goal, problem: Problem, output: str
) -> Problem:
    """Add what the sandbox refused, if the output shows that it did."""
    mechanism = context.checkouts.sandbox.mechanism
    refusal = explain(mechanism, output + problem.message, context.clone.git.env.get("PATH"))
    if not refusal:
        return problem
    return Problem(problem.code, f"{problem.message}\n{refusal.message}", retry_command(goal))


def _with_command_for_goal(goal: Goal, problem: Problem) -> Problem:
    """Make the next command one that takes the goal on. An error from git, say, knows of no goal."""
    if "gatepost goal" in problem.next or "gatepost land" in problem.next:
        return problem
    message = f"{problem.message}\nTo look into it: {problem.next}"
    return Problem(problem.code, message, retry_command(goal))


def _give_up(context: LandingContext, goal: Goal, *why: Noted) -> None:
    def failed(current: Goal) -> Goal:
        return replace(steps.enter(current, Step.FAILED), failure=current.failure)

    context.goals.change(goal, failed, *why, Entered(Step.FAILED))


def handle(context: LandingContext, goal: Goal, stop: Stop) -> None:
    """Ask the error handler, and do as it says. The context must have it in the role `handler`."""
    try:
        with Attempts(context.clone, goal.number, "handler").making(goal):
            _apply(context, goal, _ask_handler(context, goal, stop))
    except Outage:
        raise
    except GatepostError as error:
        _give_up(context, goal, Noted(f"The error handler did not act. {error.problem.message}"))
    except PersonNeeded:
        _give_up(context, goal)


def _ask_handler(context: LandingContext, goal: Goal, stop: Stop) -> Remedy:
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
        answer = context.agents.run(brief, Remedy, stop)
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


def _apply(context: LandingContext, goal: Goal, remedy: Remedy) -> None:
    match remedy.action:
        case "fail":
            _give_up(context, goal)
            return
        case "retry":
            step = None
        case "cancel":
            step = Step.CANCELLED
        case "move":
            step = remedy.step
            if step is None or not steps.is_back(goal, step):
                message = "It may only move a goal back."
                raise GatepostError("wrong-step", message, retry_command(goal))

    def counting(current: Goal) -> Goal:
        return replace(current, errors_handled=current.errors_handled + 1)

    with context.goals.transaction():
        goal = context.goals.change(goal, counting)
        redirect(context.goals, goal, step, remedy.notes, "the error handler")
