"""A call's life: pending, with a permit if it could commit, from before it runs until a snapshot has settled it."""

import os
import time
from collections.abc import Callable

from msgspec.structs import replace

from gatepost.core.calls.event import Event
from gatepost.core.digest import digest
from gatepost.core.text import headline
from gatepost.system import secrets
from gatepost.work import githook, refusals
from gatepost.work.calls import attribution
from gatepost.work.calls.intent import Intent, Need
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.records import RecordedCall, Work
from gatepost.work.undo import unsaved


def begin(
    checkout: WorkCheckout, event: Event, intent: Intent, *, enforced: bool, in_dialog: bool = False
) -> None:
    session = event.session
    with checkout.observing(reach=intent.reach) as now:
        attribution.settle_pending(
            checkout,
            now,
            lambda call: call.session != session and not checkout.is_present(call.session),
        )
        if intent.need is Need.WORK and enforced:
            work: Work | None = _become_writer(checkout, session, now)
        elif checkout.other_writer(session):
            return  # what changes could not be told to be this call's doing
        else:
            work = _work_here(checkout, session)
        if work:
            work = attribution.caught_up(checkout, work, now)
            if checkout.under_way:
                attribution.note_beside(checkout, work, now)
        sources = [os.path.relpath(path, checkout.root) for path in intent.sources]
        call = RecordedCall(
            session=session,
            id=_call_id(event),
            checkout=checkout.root,
            helper=event.helper,
            work=work.id if work else "",
            label=_label(event, intent),
            reach=intent.reach,
            started=time.time(),
            before=now,
            integrating=bool(checkout.under_way),
            in_dialog=in_dialog,
            survey=unsaved.survey(checkout.snapshots, now.disk, intent.reach.named, sources),
        )
        checkout.ledger.calls.put(call)
    if intent.reach.anywhere and enforced:
        checkout.hook.wake_for(session)


def end(here: WorkCheckout, event: Event) -> list[RecordedCall]:
    """The call is settled even if it was before, since it may have been running still."""
    calls = here.ledger.calls
    key = {"session": event.session, "id": _call_id(event)}
    found = calls.find(**key)
    ended = []
    for checkout in _checkouts_of(here, found):
        with checkout.observing(reach=found[0].reach) as now:
            if call := calls.latest(**key, checkout=checkout.root):
                ended.append(
                    attribution.settle(
                        checkout, replace(call, in_dialog=False, declined=False), now
                    )
                )
                _forget(here, [call])
    _forget(here, [call for call in found if not here.clone_has(call.checkout)])
    return ended


def mark_in_dialog(here: WorkCheckout, event: Event) -> None:
    """Note that the host asks the person about a call that Gatepost let pass. Its event does not say which."""
    with here.ledger.database.transaction():
        for call in here.ledger.calls.find(session=event.session):
            if call.after is None and call.helper == event.helper:
                here.ledger.calls.put(replace(call, in_dialog=True))


def mark_declined(here: WorkCheckout, session: str) -> None:
    """A no in the host's dialog ends the turn unheard, and what the person edits next is not that call's doing."""
    with here.ledger.database.transaction():
        for call in here.ledger.calls.find(session=session):
            if call.in_dialog and call.after is None and not call.helper:
                here.ledger.calls.put(replace(call, declined=True))


def settle(here: WorkCheckout, session: str, which: Callable[[RecordedCall], bool]) -> None:
    """For a caller that has gone on to something else, and may never hear of its earlier calls again."""
    waiting = [
        call
        for call in here.ledger.calls.find(session=session)
        if call.after is None and which(call)
    ]
    for checkout in _checkouts_of(here, waiting):
        with checkout.observing() as now:
            attribution.settle_pending(
                checkout, now, lambda call: call.session == session and which(call)
            )


def close(
    here: WorkCheckout, session: str, which: Callable[[RecordedCall], bool] = lambda _: True
) -> None:
    """For calls whose end will not be heard of any more."""
    settle(here, session, which)
    _forget(here, list(filter(which, here.ledger.calls.find(session=session))))


def _become_writer(checkout: WorkCheckout, session: str, now: Snapshot) -> Work:
    record = checkout.ledger.session(session)
    work = checkout.ledger.work(record.work)
    refusals.refuse(refusals.change_problem(record, work, checkout.root))
    assert work
    if not checkout.ledger.lease(checkout.root, session, checkout.policy.work.idle):
        refusals.refuse(refusals.other_writer(checkout.root, work))
    return (
        work
        if work.checkout == checkout.root
        else attribution.moved_to(checkout, work, now, "agent")
    )


def _work_here(checkout: WorkCheckout, session: str) -> Work | None:
    """The work that answers for a call which needs none."""
    record = checkout.ledger.session(session)
    work = checkout.ledger.work(record.work)
    usable = (
        work
        and work.checkout == checkout.root
        and not refusals.change_problem(record, work, checkout.root)
    )
    return work if usable else None


def _forget(here: WorkCheckout, calls: list[RecordedCall]) -> None:
    """They are all of one session."""
    if not calls:
        return
    session = calls[0].session
    with here.ledger.database.transaction():
        for call in calls:
            here.ledger.calls.delete(session=session, id=call.id, checkout=call.checkout)
        if not any(other.reach.anywhere for other in here.ledger.calls.find(session=session)):
            githook.permit_file(here.clone, session).unlink(missing_ok=True)


def _checkouts_of(here: WorkCheckout, calls: list[RecordedCall]) -> list[WorkCheckout]:
    return [here.at(root) for root in {call.checkout for call in calls} if here.clone_has(root)]


def _call_id(event: Event) -> str:
    """Gemini CLI gives a call no id."""
    action = event.action
    return event.call or digest([action.name, action.command, action.paths] if action else [])


def _label(event: Event, intent: Intent) -> str:
    assert event.action
    return headline(
        secrets.redact(
            event.action.command or f"{event.action.name} {refusals.paths(intent.reach.named)}"
        )
    )
