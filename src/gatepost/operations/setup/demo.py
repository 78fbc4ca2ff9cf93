"""`gatepost demo`: three goals on a sample repository, through the real gates."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.landing import landing_gate
from gatepost.core.goals.goal import AUTHORING
from gatepost.core.stop import Stop
from gatepost.core.terminal import Progress
from gatepost.git import Git
from gatepost.landing.author import authoring
from gatepost.landing.goals.status import GoalStatus
from gatepost.onboarding import demo as sample
from gatepost.operations import Changes, Who, operation
from gatepost.operations.landing import goal
from gatepost.operations.landing.queue import run_queue
from gatepost.operations.setup import init


class Demonstrated(Struct, frozen=True):
    """Where the sample is, and how its goals ended."""

    repository: str
    goals: list[GoalStatus]


@operation("demo", Who.ANYONE, Changes.MORE, local=True)
def demo(
    app: App,
    *,
    into: Annotated[str, "An empty folder for the sample, instead of a temporary one."] = "",
) -> Demonstrated:
    """Do the whole job on a sample repository, offline, with the real gates and a scripted agent."""
    folder = sample.new_folder(app.cwd / into if into else None)
    root = folder / "shop"
    env = sample.sample_environment(app.env, folder)
    sample.create_sample(root, env)
    sample.commit_sample(Git(root, env), "Open the shop")
    init.init(App(root, env))
    shop = App(root, env, progress=app.progress)
    sample.commit_sample(shop.git, "Turn on Gatepost")
    gate = landing_gate(shop)
    # All three are written before any lands, as happens when real agents work side by side.
    for request in sample.REQUESTS:
        added = goal.add(shop, request)
        app.progress(
            Progress(added.id, added.step, f"the scripted agent plans and writes: {request}")
        )
        while (current := gate.goals.named(added.id)).step in AUTHORING:
            authoring.work_on(gate, current, gate.target.look(), Stop())
    return Demonstrated(str(root), run_queue(shop, gate, None).goals)
