"""The way in for every event. Whatever goes wrong with a call here, the call is denied."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from gatepost.actions import modes
from gatepost.actions.decision import Decision, Stage, wording
from gatepost.actions.log import redactor
from gatepost.actions.switches import Enforcement, Switches
from gatepost.config import Policy
from gatepost.core.calls.event import Event, EventKind, Reply, Ruling
from gatepost.core.calls.gate import GateInput
from gatepost.core.calls.origin import CHARTER_VARIABLE, DEBUG_VARIABLE, Origin
from gatepost.core.error import GatepostError, Problem
from gatepost.ledger.user.decisions import LoggedDecision
from gatepost.ledger.user.sessions import Session
from gatepost.session import other_events, tool_call
from gatepost.session.event_context import EventContext
from gatepost.session.gate_set import GateSets
from gatepost.session.services import Services
from gatepost.session.steering import Remote, Steering
from gatepost.system.diagnosis import diagnose
from gatepost.system.places import Places

_PRUNE_EVERY = 500


class Sessions:
    """Answers the events of every session of one user, from any number of threads."""

    def __init__(
        self,
        places: Places,
        env: Mapping[str, str],
        gate_sets: GateSets,
        user_policy: Callable[[], Policy],
        remote: Remote | None = None,
    ) -> None:
        self._places = places
        self._env = env
        self._gate_sets = gate_sets
        self._user_policy = user_policy
        self._remote = remote
        self._switches = Switches(places)
        self._redact = redactor(env)
        self._lock = threading.Lock()
        self._opened: Services | None = None

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def status(self, session: str) -> str:
        ledger = self._services().ledger
        known = ledger.sessions.get(session) or Session(id=session, host="", directory="")
        if known.unverified and not self._is_still_unverified(known):
            known = ledger.sessions.update(known, modes.left_unverified(False))
        return modes.status_line(known, self._switches.enforcement, ledger.asks.waiting(session))

    def _is_still_unverified(self, session: Session) -> bool:
        """Ask the gates again. The person may have verified, committed or undone the changes."""
        poll = Event(
            moment=EventKind.POLL, host=session.host, session=session.id, cwd=session.directory
        )
        gate_input = GateInput(poll, None, session.mode)
        gates = [gate for root in session.visited for _, gate in self._gate_sets(root).gates]
        try:
            results = [gate.evaluate(gate_input) for gate in gates]
        except GatepostError:
            return True  # the session's next call reports the fault
        return any(result.unverified for result in results if result)

    def evaluate(self, event: Event, origin: Origin) -> Reply:
        started = time.perf_counter()
        enforcement = Enforcement.ENFORCING
        entry = None
        try:
            if CHARTER_VARIABLE not in origin.variables:
                enforcement = self._switches.enforcement
            reply, entry = self._answer(event, origin, enforcement)
        except Exception as error:
            reply = self._fault(event, enforcement, diagnose(error, "gatepost off 30m")[0])
        if setting := origin.variables.get(DEBUG_VARIABLE):
            # the reply already tells of a ledger that cannot be opened
            with suppress(GatepostError):
                self._services().log.trace(
                    setting, event, reply, entry, time.perf_counter() - started
                )
        return reply

    def _answer(
        self, event: Event, origin: Origin, enforcement: Enforcement
    ) -> tuple[Reply, LoggedDecision | None]:
        services = self._services()
        entry = None
        steering = Steering(event, origin, services, self._remote)
        if (reply := steering.intercept()) is None:
            context = EventContext(event, origin, enforcement, services, self._gate_sets)
            if event.moment is EventKind.BEFORE_CALL and event.action:
                reply, entry = tool_call.answer(context, event.action)
            else:
                reply = other_events.answer(context)
            reply = context.completed(reply)
        reply = steering.steered(reply)
        if (entry and entry.id % _PRUNE_EVERY == 1) or event.moment is EventKind.SESSION_START:
            self._prune(services)
        return reply, entry

    def _services(self) -> Services:
        """Return the services, opened again if the ledger has been moved aside for a repair."""
        with self._lock:
            if not self._opened or self._opened.displaced:
                self._opened = Services(self._places, self._env)
            return self._opened

    def _prune(self, services: Services) -> None:
        # the decision is made and recorded, and the next one meets the same fault
        with suppress(GatepostError):
            actions = self._user_policy().actions
            services.ledger.prune(actions.keep_days, actions.keep_decisions)

    def _fault(self, event: Event, enforcement: Enforcement, problem: Problem) -> Reply:
        """Return the reply to an event that raised an error. A call is denied."""
        message = self._redact(problem.message)
        notice = f"Gatepost: {message} Next: {problem.next}"
        if event.moment in (EventKind.SESSION_START, EventKind.REQUEST):
            return Reply(notice=notice)
        if event.moment is not EventKind.BEFORE_CALL:
            return Reply()
        enforced = enforcement is Enforcement.ENFORCING
        instead = f"The person can run, in a terminal of their own: {problem.next}"
        decision = Decision(Ruling.DENY, Stage.FAULT, message, problem.code, instead)
        with suppress(Exception):  # the fault may be the log's own
            self._services().log.record_refusal(event, decision, enforced=enforced)
        if not enforced:
            return Reply()
        subject = event.action.name if event.action else "the call"
        return Reply(ruling=Ruling.DENY, reason=wording(decision, subject), notice=notice)
