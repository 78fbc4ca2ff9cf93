import sys
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from gatepost.app import App
from gatepost.config import Policy
from gatepost.core.calls.gate import Judge, JudgeOpinion
from gatepost.system import process, secrets

if TYPE_CHECKING:
    from gatepost.actions.judge.child import Child
    from gatepost.actions.judge.question import Facts


def judge(app: App) -> Judge | None:
    """With no judge bound, nothing more is imported and no process is started."""
    binding = app.policy.binding("judge")
    if binding is None or binding.person:
        return None
    from gatepost.actions.judge import RememberingJudge

    child = _child(frozenset(app.env.items()))
    return RememberingJudge(
        partial(child.ask, app.policy), partial(child.warm, app.policy), secrets.values_in(app.env)
    )


@cache
def _child(env: frozenset[tuple[str, str]]) -> "Child":
    from gatepost.actions.judge.child import Child

    argv = [sys.executable, "-E", "-P", "-m", "gatepost.surfaces.judge"]
    return Child(partial(process.start, argv, cwd=Path("/"), env=dict(env)))


def opinion_here(app: App, policy: Policy, facts: "Facts") -> JudgeOpinion:
    """Asks from this very process, which the daemon must never do."""
    from gatepost.actions.judge.question import put
    from gatepost.app.agents import agents

    # Someone is waiting, so a binding that is down or silent has to leave time for its fallbacks.
    timeout = policy.judge.timeout
    if fallbacks := policy.roles["judge"].fallbacks:
        policy = replace(policy, land=replace(policy.land, stall=timeout / (1 + len(fallbacks))))
    policy = replace(policy, models=replace(policy.models, retries=min(policy.models.retries, 1)))
    folder = app.places.cache / "judge"
    return put(agents(App(folder, app.env), policy), folder, timeout, facts)


def warm_here(app: App, policy: Policy) -> None:
    from gatepost.agents import extras, model

    first = policy.roles["judge"]
    for binding in (first, *first.fallbacks):
        if binding.kind == "model" and extras.installed("models"):
            model.preload(policy, binding, app.env)
