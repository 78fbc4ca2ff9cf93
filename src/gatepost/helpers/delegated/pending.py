"""A delegated writer, as the work gate sees it: one long call of its session, pending until the helper ends."""

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind
from gatepost.helpers.records import Helper
from gatepost.work import implicit, refusals
from gatepost.work.calls import attribution, pending
from gatepost.work.calls.intent import Intent, Need
from gatepost.work.checkout import WorkCheckout
from gatepost.work.state.scope import CallExtent


class PendingCall:
    """A delegated writer's whole run, which the work gate sees as one call."""

    def __init__(self, checkout: WorkCheckout, helper: Helper, *, enforced: bool) -> None:
        self._checkout = checkout
        self._enforced = enforced
        self._session = helper.session
        action = Action(tool=Tool.SPAWN, name=f"helper {helper.name}", cwd=helper.checkout)
        self._event = Event(
            moment=EventKind.BEFORE_CALL,
            host=helper.host,
            session=helper.session,
            cwd=helper.checkout,
            action=action,
            call=helper.id,
            helper=helper.id,
        )

    def require_work(self) -> None:
        """A helper may write only where its session could."""
        if self._enforced and self._session and not self._may_open():
            session = self._checkout.ledger.session(self._session)
            work = self._checkout.ledger.work(session.work)
            refusals.refuse(refusals.change_problem(session, work, self._checkout.root))

    def begin(self) -> None:
        if self._enforced and self._checkout.other_writer(self._session):
            refusals.refuse(refusals.other_writer(self._checkout.root, None))
        # By naming the root it reaches every file, and yet gets no permit to commit.
        intent = Intent(Need.WORK, CallExtent(named=("",)), commits=False, verifies=False)
        enforced = self._enforced and bool(self._session)
        pending.begin(
            self._checkout, self._event, intent, enforced=enforced, opens=self._may_open()
        )

    def _may_open(self) -> bool:
        """Return whether the writer opens work. Its mode is checked elsewhere."""
        record = self._checkout.ledger.session(self._session)
        return bool(self._session) and implicit.may_open(self._checkout, record)

    def end(self) -> tuple[str, ...]:
        """Returns the paths that changed."""
        ended = pending.end(self._checkout, self._event)
        return tuple(
            sorted(p for call in ended for p in attribution.changed_by(self._checkout, call))
        )
