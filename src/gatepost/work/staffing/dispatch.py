"""Helpers that Gatepost runs, as their parent meets them."""

import os
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from gatepost import process, secrets
from gatepost.config import Policy
from gatepost.core.error import Exit, GatepostError
from gatepost.core.staffing import Role
from gatepost.core.text import counted
from gatepost.git import Git
from gatepost.lineage import lineage
from gatepost.work.refusals import refuse
from gatepost.work.staffing import casting, contracts, limits
from gatepost.work.staffing.pending import Pending
from gatepost.work.staffing.records import Helper
from gatepost.work.staffing.roll import Roll
from gatepost.work.staffing.worktree import Worktree


@dataclass(frozen=True)
class Grounds:
    """What a delegated helper needs of the checkout and of the other gates."""

    env: Mapping[str, str]
    policy: Policy
    pending: Callable[[Helper], AbstractContextManager[Pending | None]]  # None where the work gate is off
    worktree: Callable[[Helper], Worktree]
    exposed: Callable[[Helper], Git | None]  # its checkout, if that is a repository and nothing confines it


@dataclass(frozen=True)
class Parent:
    session: str  # empty for the person
    host: str
    helper: Helper | None  # set when the parent is itself a helper with a role
    checkout: str

    def has(self, helper: Helper) -> bool:
        return helper.session == self.session and helper.parent == (self.helper.id if self.helper else "")


def dispatch(roll: Roll, grounds: Grounds, parent: Parent, role: Role, task: str, *, worktree: bool) -> Helper:
    """It returns once the helper's own process has it, and any lease is held."""
    _require_sense(grounds, parent, role, task, worktree=worktree)
    helper = roll.new(
        role=role,
        session=parent.session,
        host=parent.host,
        parent=parent.helper.id if parent.helper else "",
        task=secrets.redact(task, secrets.values_in(grounds.env)),
        checkout=parent.checkout,
        worktree=worktree,
        process=_process(os.getpid()),
    )
    if worktree:
        grounds.worktree(helper)  # only a repository has worktrees
    _enlist(roll, helper, grounds.policy.staffing.most)
    try:
        if role.can.writes:
            with grounds.pending(helper) as pending:
                if pending and worktree:
                    pending.require_work()
                elif pending:
                    pending.begin()
        argv = [sys.executable, "-EP", "-m", "gatepost.surfaces.helper", helper.id]
        child = process.start(argv, cwd=Path(helper.checkout), env=grounds.env)
    except BaseException:
        roll.helpers.delete(id=helper.id)
        raise
    helper = roll.change(helper, process=_process(child.pid), agent=helper.id)
    threading.Thread(target=child.communicate, daemon=True).start()  # closing its input lets it begin
    return helper


def accept(roll: Roll, grounds: Grounds, helper: Helper) -> Helper:
    """Bring a worktree's changes into the checkout, as a change of the session's own work."""
    if not helper.ended:
        message = f"Helper {helper.name} is still at work."
        raise GatepostError("pending-writer", message, f"{helper.report_command} --wait")
    if not (helper.worktree and helper.changed) or helper.accepted:
        message = f"Helper {helper.name} has no changes that wait in a worktree."
        raise GatepostError("nothing-to-accept", message, helper.report_command)
    bearer = roll.lease(
        roll.new(role=helper.role, session="", checkout=helper.checkout, process=_process(os.getpid())), helper.checkout
    )
    try:
        with grounds.pending(helper) as pending:
            if pending:
                pending.begin()
            try:
                grounds.worktree(helper).apply()
            finally:
                if pending:
                    pending.end()
        return roll.change(helper, accepted=True)
    finally:
        roll.helpers.delete(id=bearer.id)


def gather(roll: Roll, grounds: Grounds, helper: Helper) -> Helper:
    """Take in what a delegated writer changed. After a crash, whoever next asks for its report does this."""
    if not (helper.delegated and helper.role and helper.role.can.writes) or helper.gathered:
        return helper
    if helper.worktree:
        worktree = grounds.worktree(helper)
        worktree.put_away(helper.base)
        return roll.change(helper, changed=worktree.changed(), gathered=True)
    with grounds.pending(helper) as pending:
        return roll.change(helper, changed=pending.end() if pending else (), gathered=True)


def _require_sense(grounds: Grounds, parent: Parent, role: Role, task: str, *, worktree: bool) -> None:
    if parent.helper:
        refuse(limits.on_spawn(parent.helper, role))
    if not task.strip() or len(task) > contracts.MOST_CHARACTERS:
        message = f"A task has from 1 to {contracts.MOST_CHARACTERS:,} characters."
        raise GatepostError("usage", message, "gatepost delegate --help", Exit.USAGE)
    if worktree and not role.can.writes:
        message = f"A {role} changes nothing, so it needs no worktree."
        raise GatepostError("usage", message, f"gatepost delegate {role} TASK", Exit.USAGE)
    binding = casting.binding(grounds.policy, role, parent.host)
    if binding is None or binding.person:
        message = f'No agent is bound to the role {role}. Bind one under [roles.{role}], for example host = "claude".'
        raise GatepostError("vacant-role", message, "$EDITOR gatepost.toml", Exit.USAGE)


def _enlist(roll: Roll, helper: Helper, most: int) -> None:
    with roll.database.transaction():
        running = [it for it in roll.live(helper.session) if it.delegated]
        if len(running) >= most:
            message = f"{counted(len(running), 'helper')} at once is the limit, `[staffing] most`. Wait for one."
            raise GatepostError("too-many-helpers", message, f"{running[-1].report_command} --wait")
        if helper.role and helper.role.can.writes and not helper.worktree:
            roll.lease(helper, helper.checkout)
        else:
            roll.helpers.put(helper)


def _process(pid: int) -> str:
    return next((it.key for it in lineage(pid)), f"{pid}@0")
