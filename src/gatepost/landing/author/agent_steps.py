"""The steps outside the train, with their errors recorded. One machine and a fleet run the same."""

from msgspec.structs import replace

from gatepost.config.roles import Binding
from gatepost.core.agent import PersonNeeded
from gatepost.core.error import GatepostError, Problem
from gatepost.core.goals.goal import Goal
from gatepost.core.stop import Stop
from gatepost.landing.author import authoring
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import errors
from gatepost.landing.goals.crashes import Attempts


def author_attempts(gate: LandingContext, goal: Goal) -> Attempts:
    return Attempts(gate.clone, goal.number, "author")


def author(gate: LandingContext, goal: Goal, stop: Stop) -> None:
    try:
        with author_attempts(gate, goal).making(goal):
            tip = gate.target.look()
            gate = gate.at(tip)
            authoring.work_on(gate, goal, tip, stop)
    except GatepostError as error:
        errors.fail(gate, goal, error, gate.target.last_seen())
    except PersonNeeded:
        waiting = Problem(
            "person-needed",
            f"{goal.id} waits in {goal.step} for a person at a terminal.",
            "gatepost run",
        )
        gate.goals.change(goal, lambda it: replace(it, waiting=waiting))


def handle(gate: LandingContext, goal: Goal, stop: Stop) -> None:
    gate = gate.at(gate.target.last_seen())
    on_error = gate.policy.on_error
    binding = (
        Binding(command=on_error.command)
        if on_error.command
        else gate.policy.binding(on_error.role)
    )
    errors.handle(gate.with_role("handler", binding or Binding(none=True)), goal, stop)
