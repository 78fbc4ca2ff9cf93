"""Giving a work the changes that it did not make, so that it can commit them."""

from msgspec.structs import replace

from gatepost.work import refusals
from gatepost.work.calls import attribution
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state import scope
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import RecordedCall, Work
from gatepost.work.state.scope import Paths


def adopt(checkout: WorkCheckout, work: Work, paths: Paths) -> Work:
    """Record that the person gave a work their changes to some paths, and return the work."""
    wider = replace(work.scope, paths=work.scope.paths | paths, mixed=work.scope.mixed - paths)
    what = f"adopted {refusals.paths(paths)}"
    return checkout.ledger.save(replace(work, scope=wider), "person", what)


def adopt_agreed(checkout: WorkCheckout, call: RecordedCall) -> RecordedCall:
    """Adopt the paths that the person was asked about before a call, and return the call.

    The caller has seen the call run, which is the only sign of a yes that a host gives.
    """
    work = checkout.ledger.work(call.work)
    if work is None or not call.adopts:
        return call
    adopt(checkout, work, call.adopts)
    return checkout.ledger.calls.put(replace(call, adopts=frozenset()))


def take_over_left(checkout: WorkCheckout, work: Work, now: Snapshot, paths: Paths) -> Work:
    """Give a work those of the paths that an ended session left uncommitted, and return it.

    The agent could continue that session's work unasked, so this needs no yes either. A file that
    the person has edited since is left where it is.
    """
    if not paths:
        return work
    for other in checkout.ledger.unfinished(checkout.root):
        if other.id == work.id or not _is_left_to(checkout, other, work.session):
            continue
        other = attribution.caught_up(checkout, other, now)
        taken = (other.scope.paths - other.scope.mixed) & paths
        if taken:
            rest = scope.within(other.scope, other.scope.paths - taken)
            checkout.ledger.works.put(replace(other, scope=rest))
            wider = replace(work.scope, paths=work.scope.paths | taken)
            what = f"took over {refusals.paths(taken)} from {other.id}"
            work = checkout.ledger.save(replace(work, scope=wider), "agent", what)
    return work


def _is_left_to(checkout: WorkCheckout, work: Work, session: str) -> bool:
    """Return whether a work is an agent's direct change that no other session is busy with."""
    if not work.session or work.state is not WorkState.ACTIVE or work.depth is not Depth.DIRECT:
        return False
    return work.session == session or not checkout.is_present(work.session)
