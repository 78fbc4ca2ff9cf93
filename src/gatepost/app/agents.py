from functools import partial

from gatepost.agents.backend import Backend
from gatepost.agents.roster import Roster
from gatepost.app import App
from gatepost.app.sandbox import sandbox
from gatepost.config import Policy
from gatepost.config.roles import Binding
from gatepost.core.finding import Finding


def agents(app: App, policy: Policy) -> Roster:
    return Roster(policy, app.env, sandbox(app, policy), partial(_backend, app, policy))


def warm(app: App, policy: Policy) -> None:
    """Does ahead, for a thread of its own, what the first check and the first review would wait for."""
    sandbox(app, policy).warm()
    if (reviewer := policy.binding("reviewer")) and reviewer.command:
        _backend(app, policy, reviewer)


def findings(app: App) -> list[Finding]:
    from gatepost.agents.doctor import try_bindings

    return try_bindings(
        agents(app, app.policy), app.initialised_clone.root if app.initialised_clone else app.cwd
    )


def _backend(app: App, policy: Policy, binding: Binding) -> Backend:
    """Each backend is imported when it is first needed, to keep `land` quick."""
    briefs = app.places.cache / "briefs"
    match binding.kind:
        case "command":
            from gatepost.agents.command import CommandBackend

            return CommandBackend(briefs)
        case "person":
            from gatepost.agents.person import PersonBackend

            return PersonBackend(app.terminal if app.terminal and app.caller.operator else None)
        case "model":
            from gatepost.agents.model import ModelBackend
            from gatepost.app.session import role_gates

            return ModelBackend(policy, role_gates(app))
        case "host":
            from gatepost.agents.host import HostBackend
            from gatepost.app.session import role_gates

            assert binding.host
            return HostBackend(
                binding.host,
                briefs,
                role_gates(app),
                partial(sandbox, app, policy),
                partial(_heard, app),
            )


def _heard(app: App, token: str) -> bool:
    from gatepost.ledger.user.database import UserLedger

    with UserLedger(app.places) as ledger:
        return ledger.sessions.was_presented(token)
