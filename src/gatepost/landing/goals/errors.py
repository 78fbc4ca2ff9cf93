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
    action: Literal["retry", "move", "cancel", "fail"]
    step: Step | None = None
    notes: str = ""


def fail(
    context: LandingContext, goal: Goal, error: GatepostError, tip: str, output: str = ""
) -> None:
    if isinstance(error, Outage) and context.fleet.spread:
        raise error
    handler = context.policy.on_error
    problem = error.problem
    if isinstance(error, AgentFailed):
        output = error.output
    elif refusal := explain(
        context.checkouts.sandbox.mechanism,
        output + problem.message,
        context.clone.git.env.get("PATH"),
    ):
        problem = Problem(
            problem.code, f"{problem.message}\n{refusal.message}", retry_command(goal)
        )
    # An error from below the gate knows how to look into its cause, but not how the goal goes on.
    if "gatepost goal" not in problem.next and "gatepost land" not in problem.next:
        problem = Problem(
            problem.code, f"{problem.message}\nTo look into it: {problem.next}", retry_command(goal)
        )
    handled = bool(handler.command or handler.role) and goal.errors_handled < handler.limit
    failure = Failure(
        problem,
        goal.step,
        tip,
        output[-OUTPUT_KEPT:],
        time.time() + handler.deadline if handled else 0,
    )
    with context.goals.transaction():
        goal = context.goals.change(
            goal,
            lambda current: replace(current, failure=failure, node="", assigned=""),
            Erred(failure),
        )
        if not handled:
            _give_up(context, goal)


def _give_up(context: LandingContext, goal: Goal, *why: Noted) -> None:
    failed = Entered(Step.FAILED)
    context.goals.change(
        goal,
        lambda current: replace(steps.enter(current, Step.FAILED), failure=current.failure),
        *why,
        failed,
    )


def handle(context: LandingContext, goal: Goal, stop: Stop) -> None:
    """The gate's agents must have the configured handler in the role `handler`."""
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
    if remedy.action == "fail":
        _give_up(context, goal)
        return
    step = (
        Step.CANCELLED
        if remedy.action == "cancel"
        else remedy.step
        if remedy.action == "move"
        else None
    )
    if remedy.action == "move" and not (step and steps.is_back(goal, step)):
        raise GatepostError("wrong-step", "It may only move a goal back.", retry_command(goal))
    with context.goals.transaction():
        goal = context.goals.change(
            goal, lambda current: replace(current, errors_handled=current.errors_handled + 1)
        )
        redirect(context.goals, goal, step, remedy.notes, "the error handler")
