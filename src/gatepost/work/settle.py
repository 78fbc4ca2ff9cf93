"""Settling calls. Only a later snapshot says what a call did; its host's word does not, and may never come."""

import time
from collections.abc import Callable

from msgspec.structs import replace

from gatepost.work import commits, scope
from gatepost.work.records import Call, Standing, Work
from gatepost.work.snapshot import Snapshot
from gatepost.work.workplace import Workplace


def settle(place: Workplace, call: Call, now: Snapshot) -> Call:
    """A call that was settled too early, because another overlapped it, is settled again when its end is heard of."""
    _checkpoint(place, call, now)
    work = place.books.work(call.work)
    if work and not work.finished and work.checkout == place.root:
        place.books.works.put(_credited(place, work, call, now))
    return place.books.calls.put(replace(call, after=now))


def reconcile(place: Workplace, now: Snapshot, which: Callable[[Call], bool] = lambda _: True) -> None:
    for call in reversed(pending(place)):
        if which(call):
            settle(place, call, now)


def pending(place: Workplace) -> list[Call]:
    return [it for it in place.books.calls.find(checkout=place.root) if it.after is None]


def is_deserted(place: Workplace, call: Call) -> bool:
    return not place.books.seat(call.session).is_present(time.time(), place.policy.work.idle)


def caught_up(place: Workplace, work: Work, now: Snapshot) -> Work:
    """The work as of a snapshot, after whatever happened outside its calls."""
    work = place.books.current(work)
    if work.finished or work.seen == now or any(it.work == work.id for it in pending(place)):
        return work
    if not place.under_way:
        edited, committed = place.changed(work.seen.tree, now.tree), place.changed(work.seen.head, now.head)
        work = replace(work, scope=scope.between_calls(work.scope, edited, committed))
    return place.books.works.put(_as_of(place, work, now, moved=work.seen.head != now.head))


def note_beside(place: Workplace, work: Work, now: Snapshot) -> None:
    """Before a call stages them, other changes can still be told from what a merge under way has brought in."""
    unmerged = place.clone.git.fields("ls-files", "-z", "--unmerged") if now.conflicted else []
    brought = place.changed(now.head, now.index) | {it.partition("\t")[2] for it in unmerged}
    beside = (work.scope.beside & place.dirty(now)) | (place.changed(now.index, now.tree) - brought)
    place.books.works.put(replace(work, scope=replace(work.scope, beside=beside - work.scope.resolved)))


def _checkpoint(place: Workplace, call: Call, now: Snapshot) -> None:
    before = call.after or call.before
    if call.reach.is_exact:
        own = call.reach.names(place.changed(before.disk, now.disk))
        now = replace(now, disk=place.snapshots.overlay(before.disk, now.disk, own) if own else before.disk)
    place.checkpoints.record(before, now, session=call.session, work=call.work, call=call.label)


def _credited(place: Workplace, work: Work, call: Call, now: Snapshot) -> Work:
    before = call.before
    integrating = call.integrating or bool(place.under_way)
    difference = scope.Difference(
        changed=place.changed(before.tree, now.tree),
        dirty_before=place.dirty(before),
        dirty_after=place.dirty(now),
        integrating=integrating,
    )
    reach = scope.Reach(named=call.reach.named) if call.declined else call.reach
    work = replace(work, scope=scope.after_call(work.scope, reach, difference))
    moved = before.head != now.head and not call.reach.is_exact
    integrated = call.reach.integrates or integrating
    if moved:
        made = commits.record_made(place, work, call, now, Standing.INTEGRATED if integrated else Standing.UNVERIFIED)
        if any(it.standing is not Standing.VERIFIED for it in made):
            work = replace(work, owed=work.owed | place.changed(before.head, now.head))
        elif made:
            work = replace(work, owed=frozenset())
    return _as_of(place, work, now, moved=moved and integrated)


def _as_of(place: Workplace, work: Work, now: Snapshot, *, moved: bool) -> Work:
    work = replace(work, seen=now, baseline=now if moved else work.baseline)
    # Half way through a rebase, changes may be waiting in git's autostash.
    if place.under_way:
        return work
    kept = scope.within(work.scope, place.uncommitted(now)) if work.scope.paths else work.scope
    return replace(work, scope=replace(kept, resolved=frozenset(), beside=frozenset()))
