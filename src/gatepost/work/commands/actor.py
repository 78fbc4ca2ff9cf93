"""Whoever gives a command, and which work they mean by it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from gatepost.core.calls.gate import Question
from gatepost.core.error import Exit, GatepostError
from gatepost.work import implicit, refusals
from gatepost.work.calls import attribution
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.ledger import person_in
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import SessionRecord, Work


class Actor:
    """An agent's session, or the person."""

    def __init__(
        self,
        here: WorkCheckout,
        session: str,
        consent: Callable[[Question], None],
        *,
        planning: bool = False,
    ) -> None:
        self.here = here
        self.ledger = here.ledger
        self.session = session  # empty for the person
        self.consent = consent  # returns only if the person agrees
        self.planning = planning  # the session is in plan mode
        self.name = "agent" if session else "person"

    @property
    def record(self) -> SessionRecord:
        return self.ledger.session(self.session or person_in(self.here.root))

    def current(self) -> Work | None:
        """Return the actor's work.

        A person with none means the last that went on in this checkout.
        """
        work = self.ledger.work(self.record.work)
        if self.session or (work and not work.finished):
            return work
        return next(iter(self.ledger.unfinished(self.here.root)), work)

    def find(self, id: str = "") -> Work:
        """Return the work with this id, or else the current one. Raises if there is none."""
        work = self.ledger.work(id) if id else self.current()
        if work:
            return work
        if id:
            raise GatepostError(
                "no-such-work", f"There is no work {id}", refusals.STATUS, Exit.USAGE
            )
        free = next(filter(self._may_take, self.ledger.unfinished(self.here.root)), None)
        if free is None:
            raise GatepostError("no-work", "No work is open.", refusals.OPEN)
        verb = "resume" if free.state is WorkState.PAUSED else "continue"
        message = (
            f"No work is open in this session. Open some, or {verb} the unfinished {free.id} "
            f"({free.title})."
        )
        raise GatepostError("no-work", message, f"gatepost work {verb} {free.id}")

    def own(self, id: str = "") -> Work:
        """Return a work as `find` does, unless it is that of another session which is still
        present.
        """
        work = self.find(id)
        if not (work.finished or self._may_take(work)):
            message = f"Work {work.id} is another session's, and that session has not ended."
            raise GatepostError("not-your-work", message, refusals.OPEN)
        return work

    def active(self) -> Work:
        """Return the current work, which has to be active, and for a session serve its request."""
        work = self.own()
        if self.session:
            refusals.refuse(refusals.binding_problem(self.record, work))
        else:
            refusals.refuse(refusals.state_problem(work))
        return work

    def changing(self) -> Work:
        """Return the active work, which is first opened or continued where a change would be."""
        record = self.record
        work = self.ledger.work(record.work)
        if self.session and not self.planning and refusals.binding_problem(record, work):
            goes_on = work and not work.finished and self.here.clone_has(work.checkout)
            checkout = self.here.at(work.checkout) if work and goes_on else self.here
            if implicit.may_open(checkout, record):
                with checkout.observing() as now:
                    implicit.open_or_continue(checkout, self.session, now)
        return self.active()

    def checkout_of(self, work: Work) -> WorkCheckout:
        if not self.here.clone_has(work.checkout):
            message = f"The checkout of work {work.id} is gone: {work.checkout}"
            raise GatepostError("checkout-gone", message, f"gatepost work abandon {work.id}")
        return self.here.at(work.checkout)

    @contextmanager
    def settled(self, work: Work) -> Iterator[tuple[WorkCheckout, Work, Snapshot]]:
        checkout = self.checkout_of(work)
        with attribution.settled(checkout, work) as (work, now):
            yield checkout, work, now

    def _may_take(self, work: Work) -> bool:
        return (
            not self.session
            or work.session in ("", self.session)
            or not self.here.is_present(work.session)
        )
