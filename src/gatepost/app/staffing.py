"""Staffing, as the daemon, the operations and a helper's own process meet it. Its parts are imported late."""

import math
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from gatepost.app import App, work
from gatepost.core.action import Action, Tool
from gatepost.core.error import Exit, GatepostError
from gatepost.core.staffing import HATCH_VARIABLE, Role
from gatepost.ledger import Database
from gatepost.ledger.user import UserLedger

if TYPE_CHECKING:
    from gatepost.config import Policy
    from gatepost.core.agent import Agents
    from gatepost.core.gate import Charter, Gate
    from gatepost.git import Git
    from gatepost.session.gate_set import Staffing
    from gatepost.work.staffing.dispatch import Grounds, Parent
    from gatepost.work.staffing.hatch import Request
    from gatepost.work.staffing.line import Line
    from gatepost.work.staffing.pending import Pending
    from gatepost.work.staffing.records import Helper
    from gatepost.work.staffing.roll import Roll
    from gatepost.work.staffing.worktree import Worktree

T = TypeVar("T")
_FOLDER = "helpers"


def staffing_gate(app: App) -> "Staffing":
    from gatepost.actions.tools import family
    from gatepost.work.staffing.gate import DelegateGate, StaffingGate
    from gatepost.work.staffing.roll import Roll

    policy, governed = app.policy, work.is_on(app)

    def reads(action: Action) -> bool:
        return bool((known := family(action)) and known.reads)

    def gate(database: Database, charter: "Charter | None") -> "Gate | None":
        roll = Roll(database, policy.work.idle)
        if charter:
            return DelegateGate(roll, charter.helper, reads) if charter.helper else None
        return StaffingGate(roll, policy, reads, governed=governed)

    return gate


@contextmanager
def roll(app: App) -> "Iterator[Roll]":
    from gatepost.work.staffing.roll import Roll

    with UserLedger(app.places) as ledger:
        yield Roll(ledger.database, app.policy.work.idle)


def relayed(app: App, tool: str, result: type[T], **arguments: object) -> T | None:
    """Inside a helper that Gatepost runs, the operation is carried out by the process that runs it."""
    if not (folder := app.env.get(HATCH_VARIABLE)):
        return None
    from gatepost.work.staffing.hatch import Hatch

    return Hatch(Path(folder)).call(tool, arguments, result)


def patience(app: App) -> float:
    return math.inf if app.caller.operator else app.policy.staffing.wait


def parent(app: App, roll: "Roll") -> "Parent":
    from gatepost.work.staffing import casting, limits
    from gatepost.work.staffing.dispatch import Parent

    caller = app.caller
    checkout = os.path.realpath(limits.checkout_at(str(app.cwd)) or app.cwd)
    if caller.operator:
        return Parent("", "", None, checkout)
    session = roll.sessions.get(caller.session)
    marked = casting.ways(session.host if session else "").marked
    acting = [it for it in roll.acting(caller.session, caller.helper, marked=marked) if it.role]
    if len(acting) > 1:
        message = "This host does not say which of its running helpers made the call. Put it in your last message."
        raise GatepostError("unclear-helper", message, "gatepost helper")
    if acting:
        return Parent(caller.session, acting[0].host, acting[0], acting[0].worktree_path or acting[0].checkout)
    if session is None:
        message = "This call does not come from a session that Gatepost knows, so its hooks may not be firing."
        raise GatepostError("no-session", message, "gatepost doctor")
    return Parent(session.id, session.host, None, checkout)


def child(app: App, roll: "Roll", id: str) -> "Helper":
    """The person may look at any helper. An agent has only those that it started."""
    helper = roll.get(id)
    if helper is None or not (app.caller.operator or parent(app, roll).has(helper)):
        raise GatepostError("no-helper", f"You have no helper `{id}`.", "gatepost helper", Exit.USAGE)
    return helper


@contextmanager
def own_line(app: App) -> "Iterator[Line]":
    from gatepost.work.staffing.line import Line

    with roll(app) as helpers:
        if (helper := parent(app, helpers).helper) is None:
            message = "This is for a scout, a researcher, a verifier or a worker, and you are none of them."
            raise GatepostError("not-a-helper", message, "gatepost helper", Exit.USAGE)
        yield Line(helpers, helper, app.env)


def require_leave(app: App, roll: "Roll", parent: "Parent", role: Role, task: str) -> None:
    """A child never has more than its parent, so the session's mode and rules decide, as for a host's own helper."""
    from gatepost.app.session import sessions
    from gatepost.core.event import Event, Moment, Ruling
    from gatepost.core.gate import SERVER
    from gatepost.core.origin import Origin
    from gatepost.work.refusals import refuse
    from gatepost.work.staffing.limits import on_mode

    if not (session := roll.sessions.get(parent.session)):
        return
    refuse(on_mode(role, session.mode))
    where = session.directory
    action = Action(tool=Tool.SPAWN, name="delegate", cwd=where, server=SERVER, helper=role.kind, content=task)
    event = Event(moment=Moment.BEFORE_CALL, host=session.host, session=session.id, cwd=where, action=action)
    with closing(sessions(app.env)) as gates:
        reply = gates.hear(event, Origin())
    if reply.ruling is Ruling.DENY:
        raise GatepostError("refused", reply.reason, "gatepost verdicts --why")


def side_files(app: App, helper: "Helper", names: tuple[str, ...]) -> tuple[str, ...]:
    from gatepost.app.session import role_gates
    from gatepost.core.event import Ruling
    from gatepost.core.gate import Charter
    from gatepost.work.staffing.side_files import collect

    if not names:
        return ()
    checkout = helper.worktree_path or helper.checkout
    with role_gates(app)(Charter(str(helper.role), checkout)) as role_gate:

        def may_read(path: Path) -> bool:
            read = Action(tool=Tool.READ, name="yield", cwd=checkout, paths=(str(path),))
            return role_gate.decide(read).ruling is Ruling.ALLOW

        return collect(names, Path(checkout), _folder(app, helper.id) / "files", may_read, app.env)


def grounds(app: App) -> "Grounds":
    from gatepost.work.staffing.dispatch import Grounds

    return Grounds(app.env, app.policy, partial(_pending, app), partial(_worktree, app), partial(_exposed, app))


def work_shift(app: App, id: str, answer: "Callable[[Helper, Request], str]") -> None:
    from gatepost.app.agents import agents
    from gatepost.work.staffing.hatch import Hatch
    from gatepost.work.staffing.shift import Shift

    def hire(policy: "Policy", env: Mapping[str, str]) -> "Agents":
        return agents(App(app.cwd, env), policy)

    with roll(app) as helpers:
        for folder in (app.places.cache / _FOLDER).glob("h-*"):
            if not helpers.helpers.latest(id=folder.name):
                shutil.rmtree(folder, ignore_errors=True)
        if (helper := helpers.get(id)) and not helper.ended:
            shift = Shift(helpers, grounds(app), helper, Hatch(_folder(app, id) / "hatch"), hire)
            shift.work(partial(answer, helper))


@contextmanager
def _pending(app: App, helper: "Helper") -> "Iterator[Pending | None]":
    from gatepost.actions.switches import Enforcement, Switches
    from gatepost.work.staffing.pending import Pending

    there = App(Path(helper.checkout), app.env)
    if not work.is_on(there):
        yield None
        return
    with work.workplaces(there) as places:
        yield Pending(places, helper, enforced=Switches(app.places).enforcement is Enforcement.ENFORCING)


def _worktree(app: App, helper: "Helper") -> "Worktree":
    from gatepost.app.sandbox import sandbox
    from gatepost.checkouts import Checkouts
    from gatepost.work.staffing.worktree import Worktree

    there = App(Path(helper.checkout), app.env)
    there.clone.require_initialised()
    return Worktree(there.clone, Checkouts(there.clone, app.env, sandbox(there, there.policy)), helper.id)


def _exposed(app: App, helper: "Helper") -> "Git | None":
    from gatepost.app.sandbox import sandbox

    there = App(Path(helper.checkout), app.env)
    unconfined = sandbox(there, there.policy).mechanism == "none"
    return there.git if unconfined and (there.cwd / ".git").exists() else None


def _folder(app: App, id: str) -> Path:
    return app.places.cache / _FOLDER / id
