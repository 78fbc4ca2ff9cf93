"""Builds the parts that record, start and run helpers."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from gatepost.actions.switches import Enforcement, Switches
from gatepost.app import App, work
from gatepost.app.agents import agents
from gatepost.app.sandbox import sandbox
from gatepost.checkouts import Checkouts
from gatepost.config import Policy
from gatepost.core.agent import Agents
from gatepost.helpers import parents
from gatepost.helpers.conversation import Conversation
from gatepost.helpers.delegated.call_folder import CallFolder
from gatepost.helpers.delegated.dispatch import Dispatcher
from gatepost.helpers.delegated.pending import PendingCall
from gatepost.helpers.delegated.runner import Runner
from gatepost.helpers.delegated.worktree import HelperWorktree
from gatepost.helpers.folders import folder_of
from gatepost.helpers.records import Helper
from gatepost.helpers.store import HelperStore
from gatepost.ledger.user.database import UserLedger


@contextmanager
def helper_store(app: App) -> Iterator[HelperStore]:
    with UserLedger(app.places) as ledger:
        yield HelperStore(ledger.database, app.policy.work.idle)


@contextmanager
def to_parent(app: App) -> Iterator[Conversation]:
    """Open the calling helper's conversation with its parent."""
    with helper_store(app) as store:
        yield Conversation(store, parents.calling_helper(store, app.caller, app.cwd), app.env)


def dispatcher(app: App, store: HelperStore) -> Dispatcher:
    return Dispatcher(
        store, app.env, app.policy, partial(_pending, app.env), partial(_worktree, app.env)
    )


def runner(app: App, store: HelperStore, helper: Helper) -> Runner:
    """Build what runs a helper in its own process. `app` is at the helper's checkout."""

    def agents_in(policy: Policy, env: Mapping[str, str]) -> Agents:
        return agents(App(app.cwd, env), policy)

    assert helper.role
    is_unconfined_reader = (
        not helper.writes
        and (app.cwd / ".git").exists()
        and sandbox(app, app.policy).mechanism == "none"
    )
    watched = app.git if is_unconfined_reader else None
    calls = CallFolder(folder_of(app.places, store, helper.id) / "calls")
    return Runner(dispatcher(app, store), helper, helper.role, calls, agents_in, watched)


@contextmanager
def _pending(env: Mapping[str, str], helper: Helper) -> Iterator[PendingCall | None]:
    app = App(Path(helper.checkout), env)
    if not work.is_on(app):
        yield None
        return
    enforced = Switches(app.places).enforcement is Enforcement.ENFORCING
    with work.checkout(app) as checkout:
        yield PendingCall(checkout, helper, enforced=enforced)


def _worktree(env: Mapping[str, str], helper: Helper) -> HelperWorktree:
    app = App(Path(helper.checkout), env)
    app.clone.require_initialised()
    checkouts = Checkouts(app.clone, env, sandbox(app, app.policy))
    return HelperWorktree(app.clone, checkouts, helper.id)
