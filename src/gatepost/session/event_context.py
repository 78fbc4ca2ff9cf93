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
from gatepost.core.calls.effect import Analysis
from gatepost.core.calls.event import Event, Reply, Ruling
from gatepost.core.calls.gate import GateInput, GateResult
from gatepost.core.calls.mode import Mode
from gatepost.core.calls.origin import Origin
from gatepost.session.gate_set import Gates, GateSet, GateSets
from gatepost.session.services import Services


class EventContext:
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
        self.remarks: list[tuple[Stage, GateResult]] = []
        self._gate_sets = gate_sets

        self.charter = services.tracker.charter(origin)
        self.session = services.tracker.follow(event, origin, self.charter, self._default_mode)
        helper_plans = event.helper and event.host_plans and not self.charter
        self.mode = Mode.PLAN if helper_plans else self.session.mode
        self.files = SessionFiles(services.ledger.database, self.session.id)

        directory = self.session.directory
        cwd = event.action.cwd if event.action else event.cwd
        self.workspace = services.analyser.workspace(directory, directory if self.charter else cwd)
        self._root = policy_root(self.workspace)
        own = gate_sets(self._root)
        self.gate_set = (
            GateSet(own.policy, judge=own.judge, staffing=own.staffing) if self.charter else own
        )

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
        return GateInput(self.event, analysis, self.mode, suspended=not self.enforced)

    def staffing(self) -> Gates:
        gate = self.gate_set.staffing and self.gate_set.staffing(
            self.services.ledger.database, self.charter
        )
        return [(Stage.STAFFING, gate)] if gate else []

    def gates_reached(self, analysis: Analysis) -> Gates:
        """A session is not confined to its own clone, so a call also goes to each one that it may change."""
        if self.charter:
            return []
        changes = (effect for effect in analysis.effects if not effect.only_looks)
        folders = {
            effect.repository
            or (effect.path if os.path.isdir(effect.path) else os.path.dirname(effect.path))
            for effect in changes
        }
        checkouts = {
            self.services.analyser.workspace(folder, folder).repository
            for folder in folders
            if folder
        }
        gated = [root for root in sorted({self._root, *checkouts} - {""}) if self._gates_at(root)]
        if new := [root for root in gated if root not in self.session.visited]:
            self.change_session(modes.visiting(new))
        return self._gates_of(gated)

    def gates_visited(self) -> Gates:
        """Every other event goes to each clone that has had a call."""
        return [] if self.charter else self._gates_of(list(self.session.visited))

    def _gates_of(self, checkouts: list[str]) -> Gates:
        """Those of the session's own clone come first. One checkout speaks for all of its clone."""
        gates = list(self.gate_set.gates)
        others = [checkout for checkout in checkouts if checkout != self._root]
        clones = {self.workspace.common} if others and self.workspace.repository else set()
        for checkout in others:
            there = self.services.analyser.workspace(checkout, checkout)
            if there.repository == checkout and there.common not in clones:
                clones.add(there.common)
                gates += self._gates_at(checkout)
        return gates

    def _gates_at(self, root: str) -> Gates:
        return (self.gate_set if root == self._root else self._gate_sets(root)).gates

    def run_gates(self, gates: Gates, gate_input: GateInput) -> tuple[GateInput, Decision | None]:
        """The event as the gates have rewritten it, and the refusal of the first that refused."""
        for stage, gate in gates:
            gate_result = None
            with self.ignore_errors_if_suspended():
                gate_result = gate.evaluate(gate_input)
            if gate_result is None:
                continue
            self.remarks.append((stage, gate_result))
            if gate_result.planning is not None and (gate_result.planning or self.from_host):
                self.change_session(modes.planning(gate_result.planning))
            if problem := gate_result.refusal:
                rule = gate_result.rule or problem.code
                return gate_input, Decision(
                    Ruling.DENY, stage, problem.message, rule, f"Next: {problem.next}"
                )
            if gate_result.rewritten and self.enforced:
                event = replace(gate_input.event, action=gate_result.rewritten)
                gate_input = replace(
                    gate_input, event=event, analysis=self.analyse(gate_result.rewritten)
                )
        return gate_input, None

    def ignore_errors_if_suspended(self) -> AbstractContextManager[None]:
        """A gate that has been suspended, perhaps for a fault of its own, cannot fail a call."""
        return nullcontext() if self.enforced else suppress(Exception)

    def completed(self, reply: Reply) -> Reply:
        """With what every reply carries: the mode's model, the gates' remarks and the status line."""
        ledger = self.services.ledger
        session = self.session
        if (named := self.gate_set.policy.models.modes) and not self.charter:
            reply = mode_model.follow(ledger.mode_models, named, self.event, session.mode, reply)
        return replace(
            reply,
            context=paragraphs(reply.context, *(result.context for _, result in self.remarks)),
            notice=paragraphs(
                reply.notice, *(result.notice for _, result in self.remarks if self.enforced)
            ),
            status=modes.status_line(session, self.enforcement, ledger.asks.waiting(session.id)),
        )


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
