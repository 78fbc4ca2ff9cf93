"""Deciding which of a checkout's changes belong to a work.

An agent and a person edit the same checkout, and the agent's commit must hold the agent's changes
only. Git cannot tell them apart, and a host's report of a call cannot be relied on: a shell command
does not say what it wrote, and after a crash or a declined dialog no report comes at all.

So a snapshot is taken before each call, and the call is *pending* until a later snapshot *settles*
it. What differs between the two is the call's doing, as far as the call could reach: an edit tool
only the files that it names, and a script any file. Those paths join the work's *scope*. What
changes between calls is someone else's. A path that holds changes of both is *mixed*.

For example, the person has edited notes.md, and then the agent opens a work:

    what happens                       files that change    scope afterwards    mixed
    the agent's tool edits app.py      app.py               app.py
    the person edits README            README               app.py
    the agent runs `make format`       app.py, notes.md     app.py, notes.md    notes.md
    the work is verified and committed

The commit holds app.py and notes.md, and the verification says that notes.md is mixed. README stays
uncommitted, and a commit that included it would be refused.

The price is that an edit which the person makes while a script is running counts as the script's.

The arithmetic on paths is in state/scope.py. pending.py decides when a call is settled, and this
module does the settling: it updates the scope, and records the checkpoint and any commits.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec.structs import replace

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.text import printable
from gatepost.git.entries import conflicts
from gatepost.work import implicit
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
    """Settle a work's pending calls, and give the work as it then is, with the snapshot."""
    with checkout.observing(fresh=fresh) as now:
        settle_pending(checkout, now, lambda call: call.work == work.id)
        yield caught_up(checkout, work, now), now


def settle(checkout: WorkCheckout, call: RecordedCall, now: Snapshot) -> RecordedCall:
    """Credit a call with what has changed since it began, and record its checkpoint.

    A call may be settled too early, because another overlapped it. It is then settled again when
    the host reports its end.
    """
    call = _with_work_opened(checkout, call, now)
    try:
        checkpoint = _checkpoint(checkout, call, now) or 0
    except GatepostError as error:
        if error.code != ErrorCode.SNAPSHOT_GONE:
            raise
        checkpoint = 0  # what the call found is lost, which must not hold up the calls after it
    work = checkout.ledger.work(call.work)
    if work and not work.finished and work.checkout == checkout.root:
        checkout.ledger.works.put(_credited(checkout, work, call, now))
    unconfirmed = checkpoint if call.in_dialog else None
    return checkout.ledger.calls.put(replace(call, after=now, unconfirmed=unconfirmed))


def settle_pending(
    checkout: WorkCheckout, now: Snapshot, which: Callable[[RecordedCall], bool] = lambda _: True
) -> None:
    """Settle the chosen pending calls of a checkout, oldest first."""
    for call in reversed(pending(checkout)):
        if which(call):
            settle(checkout, call, now)


def settle_orphans(checkout: WorkCheckout, now: Snapshot) -> None:
    """Settle the pending calls of sessions that have ended or fallen silent."""
    settle_pending(checkout, now, lambda call: not checkout.is_present(call.session))


def changed_by(checkout: WorkCheckout, call: RecordedCall) -> Paths:
    """Return the paths that changed during a call, which are none while it is pending."""
    return checkout.changed(call.before.tree, call.after.tree) if call.after else frozenset()


def pending(checkout: WorkCheckout) -> list[RecordedCall]:
    """Return a checkout's pending calls, newest first."""
    return [
        call for call in checkout.ledger.calls.find(checkout=checkout.root) if call.after is None
    ]


def caught_up(checkout: WorkCheckout, work: Work, now: Snapshot) -> Work:
    """Bring a work up to a snapshot, after whatever happened outside its calls, and return it."""
    work = checkout.ledger.current(work)
    if work.finished or work.seen == now:
        return work
    if any(call.work == work.id for call in pending(checkout)):
        return work  # the changes may be that call's
    if not checkout.under_way:
        edited = checkout.changed(work.seen.tree, now.tree)
        committed = checkout.changed(work.seen.head, now.head)
        work = replace(work, scope=scope.between_calls(work.scope, edited, committed))
    head_moved = work.seen.head != now.head
    return checkout.ledger.works.put(_as_of(checkout, work, now, new_baseline=head_moved))


def moved_to(checkout: WorkCheckout, work: Work, now: Snapshot, by: str) -> Work:
    """Move a work that has no uncommitted change to another checkout, and return it."""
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


def _with_work_opened(checkout: WorkCheckout, call: RecordedCall, now: Snapshot) -> RecordedCall:
    """Return a call with the work that it opens or continues, now that it has changed something."""
    if not call.opens or call.declined or not _has_changed(checkout, call, now):
        return call
    work = checkout.ledger.work(call.work)
    has_work = work is not None and work.checkout == checkout.root
    if has_work and checkout.ledger.session(call.session).is_bound:
        return call
    work = implicit.open_or_continue(checkout, call.session, call.before)
    return replace(call, work=work.id) if work else call


def _has_changed(checkout: WorkCheckout, call: RecordedCall, now: Snapshot) -> bool:
    """Return whether a call made a change of its own. A pull or a switch alone makes none."""
    before = call.before
    if call.reach.integrates:
        return not checkout.under_way and not checkout.dirty(now) <= checkout.dirty(before)
    if call.reach.is_exact:
        return bool(call.reach.names(checkout.changed(before.tree, now.tree)))
    return (before.head, before.tree) != (now.head, now.tree)


def _checkpoint(checkout: WorkCheckout, call: RecordedCall, now: Snapshot) -> int | None:
    """Record what a call changed, and return the checkpoint's id."""
    before = call.after or call.before
    if call.unconfirmed is not None:
        checkout.checkpoints.ledger.remove(call.unconfirmed)
        before = call.before
    return checkout.checkpoints.record(
        before,
        replace(now, disk=_left_by(checkout, call, before.disk, now.disk)),
        session=call.session,
        work=call.work,
        call=call.label,
        started=call.started,
        survey=call.survey,
        unconfirmed=call.in_dialog,
    )


def _left_by(checkout: WorkCheckout, call: RecordedCall, before: str, now: str) -> str:
    """Return the tree `before` with those changes up to `now` that are a call's own.

    No host reports a no in its dialog, so a call that waited there may not have run. Until its end
    is reported, it gets only the files that it names and those that are gone.
    """
    if not (call.reach.is_exact or call.in_dialog):
        return now
    changes = checkout.snapshots.trees.changes(before, now)
    own = call.reach.names(changes)
    if not call.reach.is_exact:
        own |= {path for path, change in changes.items() if change.after is None}
    if own == changes.keys():
        return now
    if not own:
        return before
    return checkout.snapshots.overlay(before, now, own)


def _credited(checkout: WorkCheckout, work: Work, call: RecordedCall, now: Snapshot) -> Work:
    """Return a work with the changes and the commits of one of its calls."""
    before = call.before
    integrating = call.integrating or bool(checkout.under_way)
    difference = scope.Difference(
        changed=checkout.changed(before.tree, now.tree),
        dirty_before=checkout.dirty(before),
        dirty_after=checkout.dirty(now),
        integrating=integrating,
    )
    # A call whose question is still open has not been seen to run.
    reach = scope.CallExtent() if call.declined or call.adopts else call.reach
    work = replace(work, scope=scope.after_call(work.scope, reach, difference))
    if before.head == now.head or call.reach.is_exact:
        return _as_of(checkout, work, now, new_baseline=False)

    integrated = call.reach.integrates or integrating
    basis = CommitBasis.INTEGRATED if integrated else CommitBasis.UNVERIFIED
    made = commit_log.record_made(checkout, work, call, now, otherwise=basis)
    if any(commit.standing is not CommitBasis.VERIFIED for commit in made):
        work = replace(work, owed=work.owed | checkout.changed(before.head, now.head))
    elif made:
        work = replace(work, owed=frozenset())
    return _as_of(checkout, work, now, new_baseline=integrated)


def _as_of(checkout: WorkCheckout, work: Work, now: Snapshot, *, new_baseline: bool) -> Work:
    """Return a work that has seen a snapshot. What is now committed leaves its scope."""
    work = replace(work, seen=now)
    if new_baseline:
        work = replace(work, baseline=now)
    if checkout.under_way:
        return work  # half way through a rebase, changes may be waiting in git's autostash
    kept = work.scope
    if kept.paths:
        kept = scope.within(kept, checkout.uncommitted(now))
    return replace(work, scope=replace(kept, resolved=frozenset(), beside=frozenset()))
