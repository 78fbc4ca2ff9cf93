"""Opening work without being asked to, when a session first changes something under a request.

Only direct-change work opens so. Where the person asked for a plan, or the session's work is
read-only or planned, the agent has to open or continue work itself.
"""

import time

from msgspec.structs import replace

from gatepost.core.text import headline
from gatepost.system import secrets
from gatepost.work.checkout import WorkCheckout
from gatepost.work.snapshot import Snapshot
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import SessionRecord, Work

_UNTITLED = "A change"
_MOST_READ = 4000  # characters of a request, whose first line is all that is kept
_REQUESTS_KEPT = 20


def title_of(checkout: WorkCheckout, request: str) -> str:
    """Return the title for work that opens under a request: its first line, without secrets."""
    if not checkout.policy.work.is_implicit:
        return ""
    known = secrets.values_in(checkout.clone.git.env)
    return headline(secrets.redact(request.lstrip()[:_MOST_READ], known))


def may_open(checkout: WorkCheckout, record: SessionRecord) -> bool:
    """Return whether a change would open or continue a session's work."""
    if not checkout.policy.work.is_implicit or record.floor is Depth.PLANNED:
        return False
    work = checkout.ledger.work(record.work)
    if work is None or work.finished:
        return True
    paused_for_this_request = work.state is WorkState.PAUSED and record.is_bound
    return work.depth is Depth.DIRECT and not paused_for_this_request


def continuable(checkout: WorkCheckout, record: SessionRecord) -> Work | None:
    """Return the session's own work that a change in this checkout would continue."""

    def goes_on_here(work: Work) -> bool:
        is_own = work.session == record.session and work.checkout == checkout.root
        return is_own and work.state is WorkState.ACTIVE and work.depth is Depth.DIRECT

    current = checkout.ledger.work(record.work)
    if current and goes_on_here(current):
        return current
    return next(filter(goes_on_here, checkout.ledger.unfinished(checkout.root)), None)


def open_or_continue(checkout: WorkCheckout, session: str, before: Snapshot) -> Work | None:
    """Bind work in this checkout to a session's request, and return it. None if that may not be.

    New work begins at `before`. This is called while the checkout is being observed.
    """
    ledger = checkout.ledger
    record = ledger.session(session)
    if not may_open(checkout, record):
        return None
    work = continuable(checkout, record)
    if work is None:
        work = _open(checkout, record, before)
    elif record.is_bound and record.work == work.id:
        return work
    elif record.title not in ("", work.title, *work.requests[-1:]):
        requests = (*work.requests, record.title)[-_REQUESTS_KEPT:]
        work = ledger.save(replace(work, requests=requests), "agent", f"continued: {record.title}")
    ledger.change_session(
        session, work=work.id, bound=record.request, floor=Depth.DIRECT, seen=time.time()
    )
    return work


def _open(checkout: WorkCheckout, record: SessionRecord, before: Snapshot) -> Work:
    work = Work(
        id=checkout.ledger.new_id(),
        title=record.title or _UNTITLED,
        depth=Depth.DIRECT,
        session=record.session,
        checkout=checkout.root,
        branch=checkout.clone.git.current_branch(),
        baseline=before,
        seen=before,
    )
    return checkout.ledger.save(work, "agent", f"opened as {work.depth}")
