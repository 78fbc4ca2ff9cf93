"""Starting a delegated helper, and taking in what it changed."""

import os
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from gatepost.config import Policy
from gatepost.core.error import Exit, GatepostError
from gatepost.core.hosts.names import HOST_NAMES
from gatepost.core.staffing import Role
from gatepost.core.text import counted, edit_command
from gatepost.helpers import contracts, limits
from gatepost.helpers.delegated.bindings import binding
from gatepost.helpers.delegated.pending import PendingCall
from gatepost.helpers.delegated.worktree import HelperWorktree
from gatepost.helpers.parents import Parent
from gatepost.helpers.records import Helper
from gatepost.helpers.store import HelperStore
from gatepost.system import process, secrets
from gatepost.system.lineage import lineage
from gatepost.system.places import Places
from gatepost.work.refusals import refuse


@dataclass(frozen=True)
class Dispatcher:
    """Starts the helpers that Gatepost runs, and takes in their changes."""

    store: HelperStore
    env: Mapping[str, str]
    policy: Policy
    # None where the work gate is off
    pending: Callable[[Helper], AbstractContextManager[PendingCall | None]]
    worktree: Callable[[Helper], HelperWorktree]

    def start(self, parent: Parent, role: Role, task: str, *, worktree: bool) -> Helper:
        """Start a helper. Return once its own process has it, and any lease is held."""
        self._check(parent, role, task, worktree=worktree)
        helper = Helper(
            role=role,
            session=parent.session,
            host=parent.host,
            parent=parent.helper_id,
            task=secrets.redact(task, secrets.values_in(self.env)),
            checkout=parent.checkout,
            worktree=worktree,
            process=_process(os.getpid()),
        )
        if worktree:
            self.worktree(helper)  # only a repository has worktrees
        self._record(helper)
        try:
            if helper.writes:
                self._meet_work_gate(helper)
            argv = [sys.executable, "-EP", "-m", "gatepost.surfaces.helper", helper.id]
            child = process.start(argv, cwd=Path(helper.checkout), env=self.env)
        except BaseException:
            self.store.helpers.delete(id=helper.id)
            raise
        helper = self.store.change(helper, process=_process(child.pid), agent=helper.id)
        # closing its input lets it begin
        threading.Thread(target=child.communicate, daemon=True).start()
        return helper

    def gather(self, helper: Helper) -> Helper:
        """Take in what a writer changed.

        After a crash, whoever next asks for its report does this.
        """
        if not (helper.delegated and helper.writes) or helper.gathered:
            return helper
        if helper.worktree:
            worktree = self.worktree(helper)
            saved = tuple(map(str, worktree.pin_and_remove(helper.base)))
            return self.store.change(helper, changed=worktree.changed(), saved=saved, gathered=True)
        with self.pending(helper) as pending:
            return self.store.change(
                helper, changed=pending.end() if pending else (), gathered=True
            )

    def accept(self, helper: Helper) -> Helper:
        """Bring a worktree's changes into the checkout, as a change of the session's own work."""
        if not helper.ended:
            message = f"Helper {helper.name} is still at work."
            raise GatepostError("pending-writer", message, f"{helper.report_command} --wait")
        helper = self.gather(helper)
        if not helper.awaits_acceptance:
            message = f"Helper {helper.name} has no changes that wait in a worktree."
            raise GatepostError("nothing-to-accept", message, helper.report_command)
        # While the patch is applied, this process is the checkout's one writer.
        writer = Helper(
            role=helper.role, session="", checkout=helper.checkout, process=_process(os.getpid())
        )
        self.store.lease(writer, helper.checkout)
        try:
            self._apply(helper)
            helper = self.store.change(helper, accepted=True)
            self.worktree(helper).mark_accepted()
            return helper
        finally:
            self.store.helpers.delete(id=writer.id)

    def _check(self, parent: Parent, role: Role, task: str, *, worktree: bool) -> None:
        if parent.helper:
            refuse(limits.on_spawn(parent.helper, role))
        if not task.strip() or len(task) > contracts.MOST_CHARACTERS:
            message = f"A task has from 1 to {contracts.MOST_CHARACTERS:,} characters."
            raise GatepostError("usage", message, "gatepost delegate --help", Exit.USAGE)
        if worktree and not role.can.writes:
            message = f"A {role} changes nothing, so it needs no worktree."
            raise GatepostError("usage", message, f"gatepost delegate {role} TASK", Exit.USAGE)
        bound = binding(self.policy, role, parent.host)
        if bound is None or bound.person:
            message = (
                f"No agent is bound to the role {role}. Bind one under [roles.{role}], such as "
                f'host = "{HOST_NAMES[0]}".'
            )
            raise GatepostError(
                "vacant-role", message, edit_command(Places.of(self.env).config_file), Exit.USAGE
            )

    def _record(self, helper: Helper) -> None:
        with self.store.database.transaction():
            running = [other for other in self.store.live(helper.session) if other.delegated]
            if len(running) >= self.policy.staffing.most:
                message = (
                    f"{counted(len(running), 'helper')} at once is the limit, `[staffing] most`. "
                    "Wait for one."
                )
                raise GatepostError(
                    "too-many-helpers", message, f"{running[-1].report_command} --wait"
                )
            if helper.writes and not helper.worktree:
                self.store.lease(helper, helper.checkout)
            else:
                self.store.helpers.put(helper)

    def _meet_work_gate(self, helper: Helper) -> None:
        with self.pending(helper) as pending:
            if pending and helper.worktree:
                pending.require_work()
            elif pending:
                pending.begin()

    def _apply(self, helper: Helper) -> None:
        with self.pending(helper) as pending:
            if pending:
                pending.begin()
            try:
                self.worktree(helper).apply()
            finally:
                if pending:
                    pending.end()


def _process(pid: int) -> str:
    return next((found.key for found in lineage(pid)), f"{pid}@0")
