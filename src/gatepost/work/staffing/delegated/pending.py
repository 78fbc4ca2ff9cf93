"""A delegated writer, as the work gate sees it: one long call of its session, pending until the helper ends."""

from gatepost.core.action import Action, Tool
from gatepost.core.event import Event, Moment
from gatepost.work import refusals
from gatepost.work.calls import Calls, on_work
from gatepost.work.intent import Intent, Need
from gatepost.work.scope import Reach
from gatepost.work.staffing.records import Helper
from gatepost.work.tasks import Places


class PendingCall:
    def __init__(self, places: Places, helper: Helper, *, enforced: bool) -> None:
        self._place = places(helper.checkout)
        self._calls = Calls(self._place, places)
        self._enforced = enforced
        self._session = helper.session
        action = Action(tool=Tool.SPAWN, name=f"helper {helper.name}", cwd=helper.checkout)
        self._event = Event(
            moment=Moment.BEFORE_CALL,
            host=helper.host,
            session=helper.session,
            cwd=helper.checkout,
            action=action,
            call=helper.id,
            helper=helper.id,
        )

    def require_work(self) -> None:
        """A helper may write only where its session could."""
        if self._enforced and self._session:
            seat = self._place.books.seat(self._session)
            refusals.refuse(on_work(seat, self._place.books.work(seat.work), self._place))

    def begin(self) -> None:
        place = self._place
        if self._enforced and place.books.other_writer(place.root, self._session, place.policy.work.idle):
            refusals.refuse(refusals.other_writer(place.root, None))
        # By naming the root it reaches every file, and yet gets no permit to commit.
        intent = Intent(Need.WORK, Reach(named=("",)), commits=False, verifies=False)
        self._calls.begin(place, self._event, intent, enforced=self._enforced and bool(self._session))

    def end(self) -> tuple[str, ...]:
        """Returns the paths that changed."""
        ended = self._calls.end(self._event)
        return tuple(
            sorted(p for it in ended for p in self._place.changed(it.before.tree, (it.after or it.before).tree))
        )
