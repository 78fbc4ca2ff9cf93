"""One event, with the session, the workspace and the gates that it belongs to."""

import os
import time
from contextlib import AbstractContextManager, nullcontext, suppress

from msgspec.structs import replace

from gatepost.actions import mode_model, modes
from gatepost.actions.analyser import policy_root
from gatepost.actions.decision import Decision, Stage
from gatepost.actions.session_files import SessionFiles
from gatepost.actions.switches import Enforcement
from gatepost.core.calls.action import Action
from gatepost.core.calls.effect import Analysis, Effect
from gatepost.core.calls.event import Event, Reply, Ruling
from gatepost.core.calls.gate import GateInput, GateResult
from gatepost.core.calls.mode import Mode
from gatepost.core.calls.origin import Origin
from gatepost.core.calls.own_commands import as_tool_call
from gatepost.core.hosts.profile import profile_of
from gatepost.session.gate_set import Gates, GateSets
from gatepost.session.services import Services


class EventContext:
    """Gathers what one event needs, runs it through the gates, and keeps their results."""

    def __init__(
        self,
        event: Event,
        origin: Origin,
        enforcement: Enforcement,
        services: Services,
        gate_sets: GateSets,
    ) -> None:
        self.event = event
        self.origin = origin
        self.enforcement = enforcement
        self.enforced = enforcement is Enforcement.ENFORCING
        self.services = services
        self.deadline = time.monotonic() + origin.patience
        self.gate_results: list[tuple[Stage, GateResult]] = []
        self._gate_sets = gate_sets

        self.limits = services.tracker.role_limits(origin)  # set for an agent that Gatepost started
        self.session = services.tracker.follow(event, origin, self.limits, self._default_mode)
        self.mode = self.session.mode
        if event.helper and event.host_plans and not self.limits:
            self.mode = Mode.PLAN
        self.files = SessionFiles(services.ledger.database, self.session.id)

        self.workspace = services.analyser.workspace(self.session.directory, self._cwd())
        self._root = policy_root(self.workspace)
        self.gate_set = gate_sets(self._root)
        if self.limits:
            # Landing checks this agent's work, so the work gate and the briefings are left out.
            self.gate_set = replace(self.gate_set, gates=(), briefings=(), command=None)

    def _cwd(self) -> str:
        if self.limits:
            return self.session.directory
        if self.event.action:
            return self.event.action.cwd
        return self.event.cwd

    def _default_mode(self) -> Mode:
        workspace = self.services.analyser.workspace(self.event.cwd, self.event.cwd)
        return self._gate_sets(policy_root(workspace)).policy.actions.mode

    @property
    def from_host(self) -> bool:
        return self.services.tracker.is_from_host(self.origin)

    def change_session(self, change: modes.Change) -> None:
        self.session = self.services.ledger.sessions.update(self.session, change)

    def analyse(self, action: Action) -> Analysis:
        return self.services.analyser.analyse(action, self.files.downloads)

    def gate_input(self, analysis: Analysis | None) -> GateInput:
        return GateInput(
            self.event,
            analysis,
            self.mode,
            suspended=not self.enforced,
            deadline=self.deadline if self.origin.patience else None,
            host_environment=lambda: self.origin.environment if self.from_host else {},
        )

    def helper_gates(self) -> Gates:
        """Return the gate that limits a session's helpers, if the policy has one."""
        make_gate = self.gate_set.staffing
        gate = make_gate and make_gate(self.services.ledger.database, self.limits)
        return [(Stage.STAFFING, gate)] if gate else []

    def gates_reached(self, analysis: Analysis) -> Gates:
        """Return the gates of the session's own clone, and of each other that the call may change."""
        if self.limits:
            return []
        folders = {_folder_of(effect) for effect in analysis.effects if not effect.only_looks}
        analyser = self.services.analyser
        checkouts = {analyser.workspace(folder, folder).repository for folder in folders if folder}
        gated = [root for root in sorted({self._root, *checkouts}) if root and self._gates_at(root)]
        unvisited = [root for root in gated if root not in self.session.visited]
        if unvisited:
            self.change_session(modes.visiting(unvisited))
        return self._gates_of(gated)

    def gates_visited(self) -> Gates:
        """Return the gates of each clone that has had a call.

        They get the session's other events.
        """
        if self.limits:
            return []
        return self._gates_of(list(self.session.visited))

    def _gates_of(self, checkouts: list[str]) -> Gates:
        """Return the gates of each clone once, those of the session's own clone first."""
        gates = list(self.gate_set.gates)
        others = [checkout for checkout in checkouts if checkout != self._root]
        clones = set()
        if others and self.workspace.repository:
            clones.add(self.workspace.common)
        for checkout in others:
            there = self.services.analyser.workspace(checkout, checkout)
            if there.repository == checkout and there.common not in clones:
                clones.add(there.common)
                gates += self._gates_at(checkout)
        return gates

    def _gates_at(self, root: str) -> Gates:
        if root == self._root:
            return self.gate_set.gates
        return self._gate_sets(root).gates

    def run_gates(self, gates: Gates, gate_input: GateInput) -> tuple[GateInput, Decision | None]:
        """Run the gates in order. Return the event as they rewrote it, and the first refusal."""
        for stage, gate in gates:
            result = None
            with self.ignore_errors_if_suspended():
                result = gate.evaluate(gate_input)
            if result is None:
                continue
            self.gate_results.append((stage, result))
            # Anything may put a session into plan mode. Only its host may take it out.
            if result.planning or (result.planning is False and self.from_host):
                self.change_session(modes.planning(result.planning))
            if result.unverified not in (None, self.session.unverified):
                self.change_session(modes.left_unverified(bool(result.unverified)))
            if result.refusal:
                problem = result.refusal
                rule = result.rule or problem.code
                instead = f"Next: {self._runnable(problem.next)}"
                return gate_input, Decision(Ruling.DENY, stage, problem.message, rule, instead)
            if result.rewritten and self.enforced:
                event = replace(gate_input.event, action=result.rewritten)
                gate_input = replace(
                    gate_input, event=event, analysis=self.analyse(result.rewritten)
                )
        return gate_input, None

    def _runnable(self, command: str) -> str:
        """Return a command for the agent, or the tool for it where the host's sandbox bars it."""
        if profile_of(self.event.host).capabilities.sandboxes_shell:
            return as_tool_call(command)
        return command

    def ignore_errors_if_suspended(self) -> AbstractContextManager[None]:
        """Ignore errors while the gates are off or observing, which may be because one is faulty."""
        return nullcontext() if self.enforced else suppress(Exception)

    def completed(self, reply: Reply) -> Reply:
        """Add what every reply carries: the mode's model, the gates' words and the status line."""
        ledger = self.services.ledger
        session = self.session
        models = self.gate_set.policy.models.modes
        if models and not self.limits:
            reply = mode_model.follow(ledger.mode_models, models, self.event, session.mode, reply)
        # What a gate says of its rewrite is untrue of a call that does not run.
        denied = reply.ruling is Ruling.DENY
        contexts = [
            result.context for _, result in self.gate_results if not (denied and result.rewritten)
        ]
        notices = [result.notice for _, result in self.gate_results if self.enforced]
        return replace(
            reply,
            context=paragraphs(reply.context, *contexts),
            notice=paragraphs(reply.notice, *notices),
            status=modes.status_line(session, self.enforcement, ledger.asks.waiting(session.id)),
        )


def _folder_of(effect: Effect) -> str:
    if effect.repository:
        return effect.repository
    if os.path.isdir(effect.path):
        return effect.path
    return os.path.dirname(effect.path)


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
