"""Builds the roster of agents, with a backend for each kind of binding."""

from functools import partial

from gatepost.agents.backend import Backend
from gatepost.agents.command import CommandBackend
from gatepost.agents.host import HostBackend
from gatepost.agents.model import ModelBackend
from gatepost.agents.person import PersonBackend
from gatepost.agents.roster import Roster
from gatepost.app import App
from gatepost.app.sandbox import sandbox
from gatepost.config import Policy
from gatepost.config.roles import Binding
from gatepost.core.calls.gate import RoleGates
from gatepost.ledger.user.database import UserLedger


def agents(app: App, policy: Policy) -> Roster:
    return Roster(policy, app.env, sandbox(app, policy), partial(_backend, app, policy))


def _backend(app: App, policy: Policy, binding: Binding) -> Backend:
    briefs = app.places.cache / "briefs"
    match binding.kind:
        case "command":
            return CommandBackend(briefs)
        case "person":
            return PersonBackend(app.terminal if app.terminal and app.caller.operator else None)
        case "model":
            return ModelBackend(policy, _role_gates(app))
        case "host":
            assert binding.host
            return HostBackend(
                binding.host,
                briefs,
                _role_gates(app),
                partial(_was_presented, app),
            )


def _role_gates(app: App) -> RoleGates:
    from gatepost.app.session import role_gates  # loads tree-sitter

    return role_gates(app)


def _was_presented(app: App, token: str) -> bool:
    with UserLedger(app.places) as ledger:
        return ledger.sessions.was_presented(token)
