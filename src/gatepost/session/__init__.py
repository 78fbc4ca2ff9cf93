"""The live sessions. Whatever goes wrong with a call here, the call is denied."""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

from gatepost.actions.books import Books
from gatepost.actions.decision import Decision, Stage, wording
from gatepost.actions.examiner import Examiner
from gatepost.actions.site import Sites
from gatepost.actions.switches import Enforcement, Switches
from gatepost.config import Policy
from gatepost.core.error import GatepostError, Problem
from gatepost.core.event import Event, Moment, Reply, Ruling
from gatepost.core.origin import CHARTER_VARIABLE, DEBUG_VARIABLE, Origin
from gatepost.ledger.sessions import Session
from gatepost.places import Places
from gatepost.session.hearing import Hearing
from gatepost.session.steering import Remote, Steering

_PRUNE_EVERY = 500


class Sessions:
    """Hears every session of one user, from any number of threads."""

    def __init__(
        self,
        places: Places,
        env: Mapping[str, str],
        sites: Sites,
        own_policy: Callable[[], Policy],
        remote: Remote | None = None,
    ) -> None:
        self._remote = remote
        self._places = places
        self._env = env
        self._sites = sites
        self._own_policy = own_policy
        self._switches = Switches(places)
        self._examiner = Examiner(places, env)
        self._lock = threading.Lock()
        self._opened: Books | None = None

    @property
    def _books(self) -> Books:
        """Opened late, and again if the ledger has been moved aside, so that a repair needs no restart."""
        with self._lock:
            if not self._opened or self._opened.displaced:
                self._opened = Books(self._places, self._env, self._switches)
            return self._opened

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def status(self, session: str) -> str:
        books = self._books
        known = books.ledger.sessions.get(session) or Session(id=session, host="", directory="")
        return books.status(known, self._switches.enforcement)

    def hear(self, event: Event, origin: Origin) -> Reply:
        started = time.perf_counter()
        enforcement, entry = Enforcement.ENFORCING, None
        try:
            if CHARTER_VARIABLE not in origin.variables:
                enforcement = self._switches.enforcement
            steering = Steering(event, origin, self._books, self._remote)
            if (reply := steering.instead()) is None:
                hearing = Hearing(event, origin, enforcement, self._books, self._examiner, self._sites)
                reply, entry = hearing.reply(), hearing.entry
            reply = steering.steered(reply)
            if (entry and entry.id % _PRUNE_EVERY == 1) or event.moment is Moment.SESSION_START:
                self._prune()
        except Exception as error:
            reply = self._fault(event, enforcement, error)
        if setting := origin.variables.get(DEBUG_VARIABLE):
            with suppress(GatepostError):
                self._books.journal.trace(setting, event, reply, entry, time.perf_counter() - started)
        return reply

    def _prune(self) -> None:
        with suppress(GatepostError):
            actions = self._own_policy().actions
            self._books.ledger.prune(actions.keep_days, actions.keep_decisions)

    def _fault(self, event: Event, enforcement: Enforcement, error: Exception) -> Reply:
        bug = Problem("bug", f"This is a bug in Gatepost: {type(error).__name__}: {error}.", "gatepost off 30m")
        problem = error.problem if isinstance(error, GatepostError) else bug
        enforced = enforcement is Enforcement.ENFORCING
        way_on = f"The person can run, in a terminal of their own: {problem.next}"
        decision = Decision(Ruling.DENY, Stage.FAULT, problem.message, problem.code, way_on)
        notice = f"Gatepost: {problem.message} Next: {problem.next}"
        if event.moment is not Moment.BEFORE_CALL:
            return Reply(notice=notice if event.moment in (Moment.SESSION_START, Moment.REQUEST) else "")
        with suppress(Exception):
            session = Session(id=event.session, host=event.host, directory=event.cwd)
            assert event.action
            self._books.journal.record(session, event.action, decision, enforced=enforced)
        subject = event.action.name if event.action else "the call"
        return Reply(ruling=Ruling.DENY, reason=wording(decision, subject), notice=notice) if enforced else Reply()
