"""Whose a checkout's changes are.

A pending call is settled by a later snapshot, which alone says what it did: its host's word may never come.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.text import printable
from gatepost.git.entries import conflicts
from gatepost.work.calls import commit_log
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state import scope
from gatepost.work.state.records import CommitBasis, RecordedCall, Work
from gatepost.work.state.scope import Paths


@contextmanager
def settled(
    checkout: WorkCheckout, work: Work, *, fresh: bool = False
) -> Iterator[tuple[Work, Snapshot]]:
    """The work as it is now, with its pending calls settled."""
    with checkout.observing(fresh=fresh) as now:
        settle_pending(checkout, now, lambda call: call.work == work.id)
        yield caught_up(checkout, work, now), now


def settle(checkout: WorkCheckout, call: RecordedCall, now: Snapshot) -> RecordedCall:
    """A call that was settled too early, because another overlapped it, is settled again when its end is heard of."""
    try:
        checkpoint = _checkpoint(checkout, call, now) or 0
    except GatepostError as error:
        if error.code != ErrorCode.SNAPSHOT_GONE:
            raise
        checkpoint = 0  # what the call found is lost, which must not hold up the calls after it
    work = checkout.ledger.work(call.work)
    if work and not work.finished and work.checkout == checkout.root:
        checkout.ledger.works.put(_credited(checkout, work, call, now))
    return checkout.ledger.calls.put(
        replace(call, after=now, unconfirmed=checkpoint if call.in_dialog else None)
    )


def settle_pending(
    checkout: WorkCheckout, now: Snapshot, which: Callable[[RecordedCall], bool] = lambda _: True
) -> None:
    for call in reversed(pending(checkout)):
        if which(call):
            settle(checkout, call, now)


def settle_orphans(checkout: WorkCheckout, now: Snapshot) -> None:
    settle_pending(checkout, now, lambda call: not checkout.is_present(call.session))


def changed_by(checkout: WorkCheckout, call: RecordedCall) -> Paths:
    return checkout.changed(call.before.tree, call.after.tree) if call.after else frozenset()


def pending(checkout: WorkCheckout) -> list[RecordedCall]:
    return [
        call for call in checkout.ledger.calls.find(checkout=checkout.root) if call.after is None
    ]


def caught_up(checkout: WorkCheckout, work: Work, now: Snapshot) -> Work:
    """The work as of a snapshot, after whatever happened outside its calls."""
    work = checkout.ledger.current(work)
    if work.finished or work.seen == now or any(call.work == work.id for call in pending(checkout)):
        return work
    if not checkout.under_way:
        edited = checkout.changed(work.seen.tree, now.tree)
        committed = checkout.changed(work.seen.head, now.head)
        work = replace(work, scope=scope.between_calls(work.scope, edited, committed))
    return checkout.ledger.works.put(_as_of(checkout, work, now, moved=work.seen.head != now.head))


def moved_to(checkout: WorkCheckout, work: Work, now: Snapshot, by: str) -> Work:
    """Work with no uncommitted change follows its session to another checkout."""
    work = replace(
        work,
        checkout=checkout.root,
        baseline=now,
        seen=now,
        scope=scope.WorkScope(),
        owed=frozenset(),
    )
    return checkout.ledger.save(work, by, f"moved it to {printable(checkout.root)}")


def note_beside(checkout: WorkCheckout, work: Work, now: Snapshot) -> None:
    """Record the changes that lie beside a merge under way, and that it did not bring in.

    This has to happen before a call stages them, since afterwards the two look alike.
    """
    brought_in = checkout.changed(now.head, now.index)
    if now.conflicted:
        brought_in = brought_in.union(conflicts(checkout.clone.git))
    still_beside = work.scope.beside & checkout.dirty(now)
    unstaged = checkout.changed(now.index, now.tree) - brought_in
    beside = (still_beside | unstaged) - work.scope.resolved
    checkout.ledger.works.put(replace(work, scope=replace(work.scope, beside=beside)))


def _checkpoint(checkout: WorkCheckout, call: RecordedCall, now: Snapshot) -> int | None:
    """Record what a call changed, and return the checkpoint's id.

    No host reports a no in its dialog, so a call that waited there may not have run until its end is heard of. It then
    gets only the files that it names and those that are gone, and the rest is taken to be the person's.
    """
    before = call.after or call.before
    if call.unconfirmed is not None:
        checkout.checkpoints.ledger.remove(call.unconfirmed)
        before = call.before
    if call.reach.is_exact or call.in_dialog:
        changes = checkout.snapshots.trees.changes(before.disk, now.disk)
        own = call.reach.names(changes)
        if not call.reach.is_exact:
            own |= {path for path, change in changes.items() if change.after is None}
        if own != changes.keys():
            now = replace(
                now,
                disk=checkout.snapshots.overlay(before.disk, now.disk, own) if own else before.disk,
            )
    return checkout.checkpoints.record(
        before,
        now,
        session=call.session,
        work=call.work,
        call=call.label,
        started=call.started,
        survey=call.survey,
        unconfirmed=call.in_dialog,
    )


def _credited(checkout: WorkCheckout, work: Work, call: RecordedCall, now: Snapshot) -> Work:
    before = call.before
    integrating = call.integrating or bool(checkout.under_way)
    difference = scope.Difference(
        changed=checkout.changed(before.tree, now.tree),
        dirty_before=checkout.dirty(before),
        dirty_after=checkout.dirty(now),
        integrating=integrating,
    )
    reach = scope.CallExtent() if call.declined else call.reach
    work = replace(work, scope=scope.after_call(work.scope, reach, difference))
    moved = before.head != now.head and not call.reach.is_exact
    integrated = call.reach.integrates or integrating
    if moved:
        made = commit_log.record_made(
            checkout,
            work,
            call,
            now,
            CommitBasis.INTEGRATED if integrated else CommitBasis.UNVERIFIED,
        )
        if any(commit.standing is not CommitBasis.VERIFIED for commit in made):
            work = replace(work, owed=work.owed | checkout.changed(before.head, now.head))
        elif made:
            work = replace(work, owed=frozenset())
    return _as_of(checkout, work, now, moved=moved and integrated)


def _as_of(checkout: WorkCheckout, work: Work, now: Snapshot, *, moved: bool) -> Work:
    work = replace(work, seen=now, baseline=now if moved else work.baseline)
    # Half way through a rebase, changes may be waiting in git's autostash.
    if checkout.under_way:
        return work
    kept = scope.within(work.scope, checkout.uncommitted(now)) if work.scope.paths else work.scope
    return replace(work, scope=replace(kept, resolved=frozenset(), beside=frozenset()))
