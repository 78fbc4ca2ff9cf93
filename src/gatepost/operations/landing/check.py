"""`gatepost check`: judges a commit as it is, for a forge, and lands nothing."""

from typing import Annotated

from msgspec.structs import replace

from gatepost.app import App
from gatepost.app.landing import landing_gate
from gatepost.core.error import Exit, GatepostError
from gatepost.git.refs import likely_target
from gatepost.landing.attest.scope import require_whole_history
from gatepost.landing.context import LandingContext
from gatepost.landing.goals.submission import submit_range
from gatepost.landing.target import FetchedTarget
from gatepost.operations import Changes, Who, operation, require_operator
from gatepost.operations.landing.queue import run_queue
from gatepost.operations.landing.run_result import RunResult


@operation("check", Who.ANYONE, Changes.MORE, operator_flag="unconfined")
def check(
    app: App,
    range: Annotated[str, "BASE..COMMIT, or a commit, whose base is where it leaves the target."],
    *,
    target: Annotated[
        str, "The branch that it is meant for, where `init` has not run; by default origin's."
    ] = "",
    unconfined: Annotated[
        bool, "Run the checks and the reviewer with all your rights, as in a throwaway CI job."
    ] = False,
) -> RunResult:
    """Run both gates on a commit exactly as it is, and attest it. Nothing lands.

    It is meant for a forge's required check or merge queue. The policy is the base's. It needs no
    `init`, and then neither fetches nor pushes.
    """
    app.unconfined = unconfined
    gate = _own_gate(app, target) if app.clone.initialised else _gate_for_ci(app, target)
    with gate.calling(gate.checkouts.conditions()):
        return run_queue(app, gate, [submit_range(gate, range).number])


def _own_gate(app: App, target: str) -> LandingContext:
    if target not in ("", app.clone.target):
        message = f"This clone's target is {app.clone.target}, and only its policy counts here."
        raise GatepostError("bad-target", message, "gatepost check HEAD", Exit.USAGE)
    return landing_gate(app)


def _gate_for_ci(app: App, target: str) -> LandingContext:
    """Return the gate for a clone without `init`. Choosing its policy is for an operator."""
    require_operator(app, "`gatepost check` in a clone without `init`")
    clone = app.clone
    require_whole_history(clone.git)
    clone.assume_target(target or likely_target(clone.git) or "main")
    fetched = FetchedTarget(clone)
    gate = replace(landing_gate(app), target=fetched).at(fetched.look())
    gate.require_checks()
    return gate
