"""`gatepost check`: judges a commit as it is, for a forge, and lands nothing."""

from typing import Annotated

from gatepost.app import App
from gatepost.app.landing import landing_gate
from gatepost.landing.goals.submission import submit_range
from gatepost.operations import Changes, Who, operation
from gatepost.operations.landing.queue import run_queue
from gatepost.operations.landing.run_result import RunResult


@operation("check", Who.ANYONE, Changes.MORE, operator_flag="unconfined")
def check(
    app: App,
    range: Annotated[str, "BASE..COMMIT, or a commit, whose base is where it leaves the target."],
    *,
    unconfined: Annotated[
        bool, "Run the checks and the reviewer with all your rights, as in a throwaway CI job."
    ] = False,
) -> RunResult:
    """Run both gates on a commit exactly as it is, and attest it. Nothing lands.

    It is meant for a forge's required check or merge queue. The policy is the base's.
    """
    app.unconfined = unconfined
    gate = landing_gate(app)
    with gate.calling(gate.checkouts.conditions()):
        return run_queue(app, gate, [submit_range(gate, range).number])
