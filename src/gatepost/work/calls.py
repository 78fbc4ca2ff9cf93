"""A call's life: pending, with a permit if it could commit, from before it runs until a snapshot has settled it."""

import time
from collections.abc import Callable
from functools import cache

from msgspec.structs import replace

from gatepost import secrets
from gatepost.core.digest import digest
from gatepost.core.error import Problem
from gatepost.core.event import Event
from gatepost.core.text import headline
from gatepost.work import drafts, permits, refusals, settle
from gatepost.work.githook import GitHook
from gatepost.work.intent import Intent, Need
from gatepost.work.records import Call, Seat, Work
from gatepost.work.tasks import Places, moved_to
from gatepost.work.workplace import Workplace, is_checkout

Which = Callable[[Call], bool]


class Calls:
    def __init__(self, here: Workplace, places: Places) -> None:
        self._clone = here.clone
        self._places = places
        self._books = here.books
        self._idle = here.policy.work.idle
        self.hook = cache(lambda root: GitHook(places(root).clone))

    def begin(self, place: Workplace, event: Event, intent: Intent, *, enforced: bool, in_dialog: bool = False) -> None:
        recorded = self._record(place, event, intent, enforced=enforced, in_dialog=in_dialog)
        if recorded and intent.reach.anywhere and enforced:
            self.hook(place.root).register()
            permits.grant(place.clone, event.session)

    def interrupt(self, session: str) -> None:
        """A no in the host's dialog ends the turn unheard, and what the person edits next is not that call's doing."""
        with self._books.database.transaction():
            for call in self._books.calls.find(session=session):
                if call.in_dialog and call.after is None and not call.helper:
                    self._books.calls.put(replace(call, declined=True))

    def settle(self, session: str, which: Which) -> None:
        """For a caller that has gone on to something else, and may never hear of its earlier calls again."""
        waiting = [it for it in self._books.calls.find(session=session) if it.after is None and which(it)]
        for place in self._places_of(waiting):
            with place.observing() as now:
                settle.reconcile(place, now, lambda it: it.session == session and which(it))

    def end(self, event: Event) -> list[Call]:
        """The call is settled even if it was before, since it may have been running still."""
        calls = self._books.calls.find(session=event.session, id=_call_id(event))
        ended = []
        for place in self._places_of(calls):
            with place.observing() as now:
                for call in self._books.calls.find(session=event.session, id=_call_id(event), checkout=place.root):
                    ended.append(settle.settle(place, replace(call, declined=False), now))
        self._forget(event.session, calls)
        return ended

    def close(self, session: str, which: Which) -> None:
        self.settle(session, which)
        self._forget(session, [it for it in self._books.calls.find(session=session) if which(it)])

    def _forget(self, session: str, calls: list[Call]) -> None:
        if not calls:
            return
        with self._books.database.transaction():
            for call in calls:
                self._books.calls.delete(session=session, id=call.id, checkout=call.checkout)
            if not any(it.reach.anywhere for it in self._books.calls.find(session=session)):
                permits.permit_file(self._clone, session).unlink(missing_ok=True)

    def _record(self, place: Workplace, event: Event, intent: Intent, *, enforced: bool, in_dialog: bool) -> bool:
        """Beside another writer, what changes cannot be told to be this call's doing, so nothing is recorded."""
        with place.observing() as now:
            settle.reconcile(place, now, lambda it: it.session != event.session and settle.is_deserted(place, it))
            seat = self._books.seat(event.session)
            work = self._books.work(seat.work)
            problem = on_work(seat, work, place)
            if intent.need is Need.WORK and enforced:
                refusals.refuse(problem)
                if not self._books.lease(place.root, event.session, self._idle):
                    refusals.refuse(refusals.other_writer(place.root, work))
                if work and work.checkout != place.root:
                    work = moved_to(place, work, now, "agent")
            elif self._books.other_writer(place.root, event.session, self._idle):
                return False
            work = settle.caught_up(place, work, now) if work and not problem and work.checkout == place.root else None
            if work and place.under_way:
                settle.note_beside(place, work, now)
            call = Call(
                session=event.session,
                id=_call_id(event),
                checkout=place.root,
                helper=event.helper,
                work=work.id if work else "",
                label=_label(event, intent),
                reach=intent.reach,
                started=time.time(),
                before=now,
                integrating=bool(place.under_way),
                in_dialog=in_dialog,
            )
            self._books.calls.put(call)
        return True

    def _places_of(self, calls: list[Call]) -> list[Workplace]:
        return [self._places(root) for root in {it.checkout for it in calls} if is_checkout(root)]


def on_work(seat: Seat, work: Work | None, place: Workplace) -> Problem | None:
    """Why a session's work does not let it change a checkout."""
    if (problem := refusals.on_binding(seat, work)) or work is None:
        return problem
    if work.checkout != place.root and work.scope.paths:
        return refusals.other_checkout(work)
    return refusals.on_depth(work, accepted=drafts.is_accepted(work))


def _call_id(event: Event) -> str:
    """Gemini CLI gives a call no id."""
    action = event.action
    return event.call or digest([action.name, action.command, action.paths] if action else [])


def _label(event: Event, intent: Intent) -> str:
    assert event.action
    return headline(secrets.redact(event.action.command or f"{event.action.name} {refusals.paths(intent.reach.named)}"))
