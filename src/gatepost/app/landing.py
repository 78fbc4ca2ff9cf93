import importlib
from collections.abc import Mapping
from functools import partial

from gatepost.app import App
from gatepost.app.agents import agents
from gatepost.app.fleet import dispatch, without_database_url
from gatepost.app.goals import goals
from gatepost.app.sandbox import sandbox
from gatepost.checkouts import Checkouts
from gatepost.config import Policy
from gatepost.core.agent import Agents
from gatepost.landing.context import Fleet, LandingContext, SingleMachine
from gatepost.landing.target import Target


def landing_gate(app: App, node: str = "") -> LandingContext:
    clone = app.clone
    ledger = goals(app)
    app = without_database_url(app)

    def build_for_policy(policy: Policy) -> tuple[Checkouts, Agents]:
        return Checkouts(clone, app.env, sandbox(app, policy)), agents(app, policy)

    checkouts, roster = build_for_policy(clone.policy)
    return LandingContext(
        clone=clone,
        goals=ledger,
        policy=clone.policy,
        target=Target(clone, clone.policy.land.remote),
        checkouts=checkouts,
        agents=roster,
        build_for_policy=build_for_policy,
        fleet=_fleet(app),
        node=node or clone.identity,
        attended=app.terminal is not None and not dispatch(app),
        context_at=partial(_context_at, app, clone.policy),
        work_behind=partial(_work_behind, app),
        warm=_warm,
    )


def _fleet(app: App) -> Fleet:
    if (found := dispatch(app)) is None:
        return SingleMachine()
    from gatepost.landing.fleet.peers import Peers

    return Peers(found)


def _warm() -> None:
    for name in (
        "gatepost.app.context",
        "gatepost.app.work",
        "cryptography.hazmat.primitives.asymmetric.ed25519",
    ):
        importlib.import_module(name)


def _context_at(app: App, policy: Policy, commit: str) -> dict[str, str]:
    from gatepost.app.context import context_at

    return context_at(app, policy, commit)


def _work_behind(app: App, base: str, commit: str) -> Mapping[str, object]:
    from gatepost.app.work import provenance

    found = provenance(app, f"{base}..{commit}")
    return {"work": found} if found else {}
