"""Builds the action gate, for the daemon and for the agents that Gatepost runs."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path

from gatepost.app import App, user_policy
from gatepost.app.gates import gate_set
from gatepost.app.remote import remote_control
from gatepost.core.calls.gate import RoleGates
from gatepost.remote.control import slash_command
from gatepost.session.gate_set_cache import GateSetCache
from gatepost.session.role_grants import granted_role_gate
from gatepost.session.sessions import Sessions
from gatepost.system.places import Places


def sessions(env: Mapping[str, str]) -> Sessions:
    places = Places.of(env)

    def app_at(directory: Path) -> App:
        return App(directory, env)

    def remote(directory: str, stop: bool) -> str:
        return slash_command(remote_control(app_at(Path(directory))), stop=stop)

    gate_sets = GateSetCache(app_at, gate_set)
    return Sessions(places, env, gate_sets, partial(user_policy, places), remote)


def role_gates(app: App) -> RoleGates:
    return partial(granted_role_gate, app.places, partial(sessions, app.env))
