"""One delegated helper, from its brief to its end, in a process of its own."""

import os
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import asdict, replace

from gatepost.config import Policy
from gatepost.core.agent import AgentFailed, Agents, Brief
from gatepost.core.error import ErrorCode, Problem, Stopped
from gatepost.core.staffing import Role
from gatepost.core.stop import Stop
from gatepost.core.text import printable
from gatepost.git import Git
from gatepost.helpers import contracts
from gatepost.helpers.delegated import call_folder, unconfined
from gatepost.helpers.delegated.bindings import binding
from gatepost.helpers.delegated.call_folder import CallFolder, Handler
from gatepost.helpers.delegated.dispatch import Dispatcher
from gatepost.helpers.records import STOPPED, Helper
from gatepost.helpers.store import POLL_SECONDS
from gatepost.system import diagnosis, secrets


@dataclass(frozen=True)
class Runner:
    """Runs one delegated helper to its end, in that helper's own process."""

    dispatcher: Dispatcher
    helper: Helper
    role: Role
    calls: CallFolder
    agents: Callable[[Policy, Mapping[str, str]], Agents]
    exposed: Git | None  # its checkout, if it is a reader there whom nothing confines

    def run(self, handler: Handler) -> None:
        """Its lease is freed only once its agent is gone, and its changes are on the record."""
        store = self.dispatcher.store
        problem = None
        try:
            try:
                with (
                    unconfined.compared(store, self.helper, self.exposed)
                    if self.exposed
                    else nullcontext()
                ):
                    self._serve_agent(handler)
            finally:
                self.dispatcher.gather(store.current(self.helper))
        except Stopped:
            problem = STOPPED
        except Exception as error:
            problem, _ = diagnosis.diagnose(error)
        store.end(
            self.helper,
            problem and Problem(problem.code, printable(problem.message), printable(problem.next)),
        )

    def _serve_agent(self, handler: Handler) -> None:
        stop = Stop()
        store = self.dispatcher.store
        with self.calls.opened(), ThreadPoolExecutor(1) as threads:
            agent = threads.submit(self._run_agent, stop)
            try:
                while (
                    not wait([agent], POLL_SECONDS).done and not store.current(self.helper).stopping
                ):
                    self.calls.serve(handler)
            finally:
                stop.set()
        agent.result()

    def _run_agent(self, stop: Stop) -> None:
        """A result that it has yielded stands, whatever its last message is."""
        store = self.dispatcher.store
        cwd, env = self._prepare(stop)
        path = os.pathsep.join(filter(None, [env.get("PATH"), os.path.dirname(sys.executable)]))
        env = {**env, call_folder.VARIABLE: str(self.calls.path), "PATH": path, "PWD": str(cwd)}
        try:
            answer = self.agents(self._policy(), env).run(
                self._brief(cwd), contracts.CONTRACTS[self.role], stop
            )
        except AgentFailed as failure:
            if failure.code != ErrorCode.UNREADABLE_ANSWER:
                raise
            if not store.current(self.helper).result:
                raise contracts.Broken(self.role, str(failure).rstrip(".")) from None
        else:
            last_message = contracts.redacted(asdict(answer.value), secrets.values_in(env))
            store.change(
                self.helper, result=store.current(self.helper).result or last_message, by=answer.by
            )

    def _prepare(self, stop: Stop) -> tuple[Path, Mapping[str, str]]:
        if not self.helper.worktree:
            return Path(self.helper.checkout), self.dispatcher.env
        worktree = self.dispatcher.worktree(self.helper)
        base, env = worktree.create(self.dispatcher.policy, stop)
        self.dispatcher.store.change(self.helper, base=base, worktree_path=str(worktree.path))
        return worktree.path, env

    def _brief(self, cwd: Path) -> Brief:
        helper = self.helper
        role = self.role
        return Brief(
            role=role,
            instructions=f"{role.brief('none' if helper.parent else 'commands')}\n\n# "
            f"Task\n\n{helper.task}",
            facts={},
            cwd=cwd,
            writes=role.can.writes,
            shell=not helper.parent,
            web=role.can.web,
            helper=helper.id,
        )

    def _policy(self) -> Policy:
        policy = self.dispatcher.policy
        bound = binding(policy, self.role, self.helper.host)
        workspace = replace(
            policy.workspace,
            readable=(*policy.workspace.readable, str(self.calls.path)),
            writable=(*policy.workspace.writable, str(self.calls.requests)),
        )
        return replace(
            policy, workspace=workspace, roles=policy.roles | ({self.role: bound} if bound else {})
        )
