"""The work that waits for the person, for `gatepost status` and the inbox."""

from msgspec import Struct

from gatepost.core.text import printable
from gatepost.work import refusals
from gatepost.work.state.depth import Depth
from gatepost.work.state.ledger import WorkLedger
from gatepost.work.state.lifecycle import State
from gatepost.work.state.records import Work

_RECENT = 50


class Attention(Struct, frozen=True):
    work: str
    title: str
    checkout: str
    why: str
    next: str


def needing_attention(ledger: WorkLedger) -> list[Attention]:
    """As of when each work was last looked at, so that no snapshot is needed."""
    found = ((work, _want(ledger, work)) for work in ledger.works.find(_RECENT, finished=False))
    return [Attention(work.id, work.title, printable(work.checkout), *want) for work, want in found if want]


def _want(ledger: WorkLedger, work: Work) -> tuple[str, str] | None:
    if work.barred:
        return "was imported, and cannot be resumed", work.barred.next
    if work.state is State.PAUSED:
        return "is paused", f"{refusals.STATUS} {work.id}"
    if work.depth is Depth.PLANNED and work.plan and not work.plan.acceptance:
        return "has a plan that waits for you", f"gatepost work plan --work {work.id}"
    session = ledger.session(work.session)
    if session.work == work.id and session.told not in ("", work.waived) and (work.scope.paths or work.owed):
        latest = ledger.verifications.latest(work=work.id)
        if latest is None or latest.problem or latest.at < session.told_at:
            return "has unverified changes", f"{refusals.VERIFY} {work.id}"
    return None
