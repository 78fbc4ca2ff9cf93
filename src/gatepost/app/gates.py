"""Builds the gates of one directory, as its policy sets them up."""

import sys
from functools import cache, partial
from pathlib import Path

from gatepost.actions.decision import Stage
from gatepost.actions.judge import RememberingJudge
from gatepost.actions.judge.child import Child
from gatepost.app import App, context, memory
from gatepost.app.policy import policy_layers
from gatepost.app.work import is_on
from gatepost.context.remembering import slash_command
from gatepost.core.calls.gate import Gate, GateInput, Judge, RoleLimits
from gatepost.helpers.gate import DelegatedGate, SessionGate
from gatepost.helpers.store import HelperStore
from gatepost.ledger import Database
from gatepost.session.gate_set import GateSet
from gatepost.system import process, secrets
from gatepost.work.guards.gate import GuardGate
from gatepost.work.reopening import ReopeningGate


def gate_set(app: App) -> GateSet:
    gates: list[tuple[Stage, Gate]] = []
    if is_on(app):
        gates = [(Stage.GUARDS, GuardGate(app.clone)), (Stage.WORK, ReopeningGate(app.clone))]
    memory_command = partial(slash_command, partial(memory.store, app), app.git)
    helper_gate = partial(_helper_gate, app)
    return GateSet(
        app.policy,
        gates,
        _judge(app),
        [partial(_briefing, app)],
        memory_command,
        helper_gate,
        partial(policy_layers, app),
    )


def _briefing(app: App, gate_input: GateInput) -> str:
    if not app.policy.context.enabled:
        return ""
    text, _ = context.for_host(app, context.sources(app), gate_input.event.host)
    return text


def _helper_gate(app: App, database: Database, limits: RoleLimits | None) -> Gate | None:
    store = HelperStore(database, app.policy.work.idle)
    if limits is None:
        return SessionGate(store, app.policy, governed=is_on(app))
    if limits.helper:
        return DelegatedGate(store, limits.helper)
    return None


def _judge(app: App) -> Judge | None:
    binding = app.policy.binding("judge")
    if binding is None or binding.person:
        return None
    child = _judges_process(frozenset(app.env.items()))
    return RememberingJudge(
        partial(child.ask, app.policy), partial(child.warm, app.policy), secrets.values_in(app.env)
    )


@cache
def _judges_process(env: frozenset[tuple[str, str]]) -> Child:
    """Return the one process that asks the judge, so that the daemon loads no model's client."""
    argv = [sys.executable, "-E", "-P", "-m", "gatepost.surfaces.judge"]
    return Child(partial(process.start, argv, cwd=Path("/"), env=dict(env)))
