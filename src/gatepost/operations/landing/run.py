"""`gatepost run`: works the whole queue."""

from contextlib import suppress

from gatepost.app import App
from gatepost.app.landing import landing_gate
from gatepost.core.error import GatepostError
from gatepost.landing.publish.integration import review_proposals
from gatepost.landing.publish.late_pushes import notice_late_arrivals
from gatepost.operations import Changes, Who, operation
from gatepost.operations.landing.queue import run_queue
from gatepost.operations.landing.run_result import RunResult


@operation("run", Who.ANYONE, Changes.MORE)
def run(app: App) -> RunResult:
    """Resume what was interrupted, and work the queue until it is empty."""
    gate = landing_gate(app)
    if gate.goals.decided_without_result(1):
        with suppress(GatepostError):  # a remote that is away is asked again next time
            gate.target.look()
        notice_late_arrivals(app.clone, gate.goals)
    if gate.goals.proposed():
        review_proposals(gate, gate.target.look())
    return run_queue(app, gate, None, app.clone.policy_notes())
