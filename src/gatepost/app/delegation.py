"""Helpers that Gatepost runs, as the operations and a helper's own process meet them."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gatepost.actions.switches import Enforcement, Switches
from gatepost.app import App, work
from gatepost.app.session import sessions
from gatepost.app.staffing import folder_of
from gatepost.checkouts import Checkouts
from gatepost.config import Policy
from gatepost.core.agent import Agents
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind, Ruling
from gatepost.core.calls.gate import SERVER
from gatepost.core.calls.origin import Origin
from gatepost.core.error import GatepostError
from gatepost.core.staffing import Role
from gatepost.helpers import limits
from gatepost.helpers.delegated.call_folder import VARIABLE, CallFolder
from gatepost.helpers.delegated.dispatch import Dispatcher
from gatepost.helpers.delegated.pending import PendingCall
from gatepost.helpers.delegated.worktree import PINS, HelperWorktree
from gatepost.helpers.records import Helper
from gatepost.helpers.store import HelperStore
from gatepost.ledger.user.sessions import Session
from gatepost.work.refusals import refuse

if TYPE_CHECKING:
    from gatepost.helpers.delegated.runner import Runner

T = TypeVar("T")


def dispatcher(app: App, store: HelperStore) -> Dispatcher:
    return Dispatcher(
        store, app.env, app.policy, partial(_pending, app.env), partial(_worktree, app.env)
    )


def runner(app: App, store: HelperStore, helper: Helper) -> "Runner":
    """`app` is at the helper's checkout. Only the helper's own process needs these parts."""
    from gatepost.app.agents import agents
    from gatepost.app.sandbox import sandbox
    from gatepost.helpers.delegated.runner import Runner

    def agents_in(policy: Policy, env: Mapping[str, str]) -> Agents:
        return agents(App(app.cwd, env), policy)

    assert helper.role
    exposed = (
        not helper.writes
        and (app.cwd / ".git").exists()
        and sandbox(app, app.policy).mechanism == "none"
    )
    calls = CallFolder(folder_of(app, helper.id) / "calls")
    return Runner(
        dispatcher(app, store), helper, helper.role, calls, agents_in, app.git if exposed else None
    )


def forwarded(app: App, tool: str, result: type[T], **arguments: object) -> T | None:
    """Inside a helper that Gatepost runs, an operation is carried out by the process that runs it."""
    folder = app.env.get(VARIABLE)
    return CallFolder(Path(folder)).call(tool, arguments, result) if folder else None


def require_allowed(app: App, session: Session, role: Role, task: str) -> None:
    """A child never has more than its parent, so the session's mode and rules decide, as for a host's own helper."""
    refuse(limits.on_mode(role, session.mode))
    where = session.directory
    action = Action(
        tool=Tool.SPAWN, name="delegate", cwd=where, server=SERVER, helper=role.kind, content=task
    )
    event = Event(
        moment=EventKind.BEFORE_CALL,
        host=session.host,
        session=session.id,
        cwd=where,
        action=action,
    )
    with closing(sessions(app.env)) as gates:
        reply = gates.evaluate(event, Origin())
    if reply.ruling is Ruling.DENY:
        raise GatepostError("refused", reply.reason, "gatepost verdicts --why")


def located(app: App, store: HelperStore, helper: Helper) -> Helper:
    """Return a helper with its checkout as it is now. Its record is the user's, and does not move with a clone."""
    clone = app.initialised_clone
    recorded = Path(helper.checkout)
    if clone is None or not clone.git.resolve(PINS + helper.id):
        return helper
    if not (recorded / ".git").exists():
        return store.change(helper, checkout=str(clone.root))
    if not App(recorded, app.env).clone.common.samefile(clone.common):
        message = f"Helper {helper.name} worked for {recorded}, of which this clone is a copy."
        raise GatepostError(
            "other-clone", message, f"git cherry-pick --no-commit {PINS}{helper.id}"
        )
    return helper


@contextmanager
def _pending(env: Mapping[str, str], helper: Helper) -> Iterator[PendingCall | None]:
    app = App(Path(helper.checkout), env)
    if not work.is_on(app):
        yield None
        return
    with work.checkout(app) as here:
        yield PendingCall(
            here, helper, enforced=Switches(app.places).enforcement is Enforcement.ENFORCING
        )


def _worktree(env: Mapping[str, str], helper: Helper) -> HelperWorktree:
    from gatepost.app.sandbox import sandbox

    app = App(Path(helper.checkout), env)
    app.clone.require_initialised()
    return HelperWorktree(app.clone, Checkouts(app.clone, env, sandbox(app, app.policy)), helper.id)
