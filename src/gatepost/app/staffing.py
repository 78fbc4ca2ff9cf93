"""Staffing, as the daemon and the operations meet it."""

import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from gatepost.actions.rating.tools import family
from gatepost.app import App, work
from gatepost.app.session import role_gates
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Ruling
from gatepost.core.calls.gate import Gate, RoleLimits
from gatepost.helpers import parents, side_files
from gatepost.helpers.conversation import Conversation
from gatepost.helpers.gate import DelegatedGate, SessionGate
from gatepost.helpers.records import Helper
from gatepost.helpers.store import HelperStore
from gatepost.ledger import Database
from gatepost.ledger.user.database import UserLedger

if TYPE_CHECKING:
    from gatepost.session.gate_set import Staffing


def staffing_gate(app: App) -> "Staffing":
    policy = app.policy
    governed = work.is_on(app)

    def gate(database: Database, charter: RoleLimits | None) -> Gate | None:
        helpers = HelperStore(database, policy.work.idle)
        if charter:
            return DelegatedGate(helpers, charter.helper, _only_reads) if charter.helper else None
        return SessionGate(helpers, policy, _only_reads, governed=governed)

    return gate


@contextmanager
def helper_store(app: App) -> Iterator[HelperStore]:
    with UserLedger(app.places) as ledger:
        yield HelperStore(ledger.database, app.policy.work.idle)


@contextmanager
def to_parent(app: App) -> Iterator[Conversation]:
    with helper_store(app) as store:
        yield Conversation(store, parents.calling_helper(store, app.caller, app.cwd), app.env)


def patience(app: App) -> float:
    return math.inf if app.caller.operator else app.policy.staffing.wait


def folder_of(app: App, id: str) -> Path:
    """The folders of helpers that the ledger no longer keeps go whenever a new one is needed."""
    folders = app.places.cache / "helpers"
    with helper_store(app) as store:
        for folder in folders.glob("h-*"):
            if not store.helpers.latest(id=folder.name):
                shutil.rmtree(folder, ignore_errors=True)
    return folders / id


def copy_side_files(app: App, helper: Helper, paths: tuple[str, ...]) -> tuple[str, ...]:
    if not paths:
        return ()
    with role_gates(app)(RoleLimits(str(helper.role), helper.directory)) as role_gate:

        def may_read(path: Path) -> bool:
            read = Action(tool=Tool.READ, name="yield", cwd=helper.directory, paths=(str(path),))
            return role_gate.decide(read).ruling is Ruling.ALLOW

        return side_files.copy(
            paths, Path(helper.directory), folder_of(app, helper.id) / "files", may_read, app.env
        )


def _only_reads(action: Action) -> bool:
    known = family(action)
    return bool(known and known.reads)
