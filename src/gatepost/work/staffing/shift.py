"""One delegated helper, from its brief to its end, in a process of its own."""

import os
import shutil
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from pathlib import Path

import msgspec
from msgspec.structs import replace

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed, Agents, Brief
from gatepost.core.error import GatepostError, Problem, Stopped
from gatepost.core.staffing import HATCH_VARIABLE
from gatepost.core.stop import Stop
from gatepost.core.text import printable
from gatepost.work.staffing import casting, contracts
from gatepost.work.staffing.dispatch import Grounds, gather
from gatepost.work.staffing.hatch import POLL, Hatch, Request
from gatepost.work.staffing.line import Line
from gatepost.work.staffing.records import STOPPED, Helper
from gatepost.work.staffing.roll import Roll
from gatepost.work.staffing.vigil import vigil

Hire = Callable[[Policy, Mapping[str, str]], Agents]


class Shift:
    def __init__(self, roll: Roll, grounds: Grounds, helper: Helper, hatch: Hatch, hire: Hire) -> None:
        assert helper.role
        self._roll = roll
        self._grounds = grounds
        self._helper = helper
        self._role = helper.role
        self._hatch = hatch
        self._hire = hire
        self._stop = Stop()

    def work(self, answer: Callable[[Request], str]) -> None:
        """Its lease is freed only once its agent is gone, and its changes are on the record."""
        problem = None
        try:
            try:
                git = None if self._role.can.writes else self._grounds.exposed(self._helper)
                with vigil(self._roll, self._helper, git) if git else nullcontext():
                    self._attend(answer)
            finally:
                shutil.rmtree(self._hatch.folder, ignore_errors=True)
                gather(self._roll, self._grounds, self._roll.current(self._helper))
        except Stopped:
            problem = STOPPED
        except GatepostError as error:
            problem = Problem(error.code, printable(error.problem.message), printable(error.problem.next))
        except Exception as error:
            problem = Problem("bug", f"This is a bug in Gatepost: {error!r}", "gatepost doctor")
        self._roll.end(self._helper, problem)

    def _attend(self, answer: Callable[[Request], str]) -> None:
        self._hatch.open()
        with ThreadPoolExecutor(1) as threads:
            running = threads.submit(self._run)
            try:
                while not wait([running], POLL).done and not self._roll.current(self._helper).stopping:
                    self._hatch.serve(answer)
            finally:
                self._stop.set()
        running.result()

    def _run(self) -> None:
        helper, role, roll = self._helper, self._role, self._roll
        cwd, env = self._workplace()
        brief = Brief(
            role=role,
            instructions=f"{role.brief('none' if helper.parent else 'commands')}\n\n# Task\n\n{helper.task}",
            facts={},
            cwd=cwd,
            writes=role.can.writes,
            shell=not helper.parent,
            web=role.can.web,
            helper=helper.id,
        )
        path = os.pathsep.join(filter(None, [env.get("PATH"), os.path.dirname(sys.executable)]))
        env = {**env, HATCH_VARIABLE: str(self._hatch.folder), "PATH": path, "PWD": str(cwd)}
        try:
            answer = self._hire(self._policy(), env).run(brief, contracts.CONTRACTS[role], self._stop)
        except AgentFailed as failure:
            if failure.code != "unreadable-answer":
                raise
            if not roll.current(helper).result:
                broken = contracts.broken(role, str(failure).rstrip("."))
                raise GatepostError(broken.code, broken.message, broken.next) from None
        else:
            said = Line(roll, helper, env).redacted(msgspec.structs.asdict(answer.value))
            roll.change(helper, result=roll.current(helper).result or said, by=answer.by)

    def _workplace(self) -> tuple[Path, Mapping[str, str]]:
        if not self._helper.worktree:
            return Path(self._helper.checkout), self._grounds.env
        worktree = self._grounds.worktree(self._helper)
        base, env = worktree.create(self._grounds.policy, self._stop)
        self._roll.change(self._helper, base=base, worktree_path=str(worktree.path))
        return worktree.path, env

    def _policy(self) -> Policy:
        policy = self._grounds.policy
        binding = casting.binding(policy, self._role, self._helper.host)
        workspace = replace(policy.workspace, writable=(*policy.workspace.writable, str(self._hatch.calls)))
        return replace(policy, workspace=workspace, roles=policy.roles | ({self._role: binding} if binding else {}))
