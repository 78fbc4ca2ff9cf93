from functools import partial

from gatepost.agents.backend import Backend
from gatepost.agents.roster import Roster
from gatepost.app import App
from gatepost.app.sandbox import sandbox
from gatepost.config import Policy
from gatepost.config.roles import Binding
from gatepost.core.error import Exit, GatepostError


def agents(app: App, policy: Policy) -> Roster:
    return Roster(policy, app.env, sandbox(app, policy), partial(_backend, app, policy))


def _backend(app: App, policy: Policy, binding: Binding) -> Backend:
    """Each backend is imported when it is first needed, to keep `land` quick."""
    match binding.kind:
        case "command":
            from gatepost.agents.command import CommandBackend

            return CommandBackend(app.places.cache / "desks")
        case "person":
            from gatepost.agents.person import PersonBackend

            return PersonBackend(app.terminal if app.terminal and app.caller.operator else None)
        case "model":
            from gatepost.agents.model import ModelBackend
            from gatepost.app.session import warden

            return ModelBackend(policy, warden(app))
        case "host":
            raise GatepostError("unsupported", f"Cannot run {binding.label}", "$EDITOR gatepost.toml", Exit.USAGE)
