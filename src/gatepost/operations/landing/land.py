"""`gatepost land`: submits branches, and works the queue until each has an outcome."""

from typing import Annotated

from msgspec.structs import replace

from gatepost.app import App
from gatepost.app.landing import landing_gate
from gatepost.core.goals.goal import Strategy
from gatepost.landing.follow.follower import Follower
from gatepost.landing.goals.submission import submit_branches
from gatepost.operations import Changes, Who, operation
from gatepost.operations.landing.following import run_and_follow
from gatepost.operations.landing.run_result import RunResult
from gatepost.operations.landing.tidy import tidy_up


@operation("land", Who.ANYONE, Changes.MORE)
def land(
    app: App,
    branches: Annotated[tuple[str, ...], "The branches to land; by default the current one."] = (),
    *,
    strategy: Annotated[Strategy | None, "The history to build, instead of the policy's."] = None,
    priority: Annotated[int, "A higher one goes first."] = 0,
    tidy: Annotated[bool, "Once a branch has landed, complete its work and drop it."] = False,
) -> RunResult:
    """Put branches on the target, each as the very commit that passed the checks and a review.

    Your own branches are not moved, unless --tidy drops them. On the target itself, this judges
    and pushes the commits that the remote lacks.
    """
    with app.clone.git.objects:
        gate = landing_gate(app)
        with gate.calling(gate.checkouts.conditions()):
            follower = Follower(gate)
            follower.look()
            handed_in = submit_branches(gate, branches, strategy, priority)
            numbers = [goal.number for goal in handed_in.goals]
            remarks = (*handed_in.notes, *app.clone.policy_notes())
            result = run_and_follow(app, gate, follower, numbers, remarks)
        if not tidy:
            return result
        notes = list(result.notes)
        for branch in dict.fromkeys(branches or [app.clone.git.current_branch() or ""]):
            notes += tidy_up(app, gate, branch)
        return replace(result, notes=tuple(notes))
