"""The work that waits for the person, for `gatepost status` and the inbox."""

from msgspec import Struct

from gatepost.core.text import printable
from gatepost.work import evidence, refusals
from gatepost.work.checkout import WorkCheckout
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import Work

_RECENT = 50


class Attention(Struct, frozen=True):
    """A work that waits for the person: why, and the command to run."""

    work: str
    title: str
    checkout: str
    why: str
    next: str


def needing_attention(here: WorkCheckout) -> list[Attention]:
    waiting = []
    for work in here.ledger.works.find(_RECENT, finished=False):
        want = _want(here, work)
        if want:
            waiting.append(Attention(work.id, work.title, printable(work.checkout), *want))
    return waiting


def has_unverified(here: WorkCheckout, session: str) -> bool:
    """Return whether the changes that a session left unverified at the end of a turn still are."""
    work = here.ledger.work_of(session)
    if work is None or work.finished or not here.clone_has(work.checkout):
        return False
    return _was_left_unverified(here, work) and _is_still_unverified(here.at(work.checkout), work)


def _want(here: WorkCheckout, work: Work) -> tuple[str, str] | None:
    """Return why a work waits for the person, and the command to run, if it does wait."""
    if work.barred:
        return "was imported, and cannot be resumed", work.barred.next
    if work.state is WorkState.PAUSED:
        return "is paused", f"{refusals.STATUS} {work.id}"
    if work.depth is Depth.PLANNED and work.plan and not work.plan.acceptance:
        return "has a plan that waits for you", f"gatepost work plan --work {work.id}"
    if not _was_left_unverified(here, work):
        return None
    if not here.clone_has(work.checkout):
        return "has lost its checkout", f"gatepost work abandon {work.id}"
    if _is_still_unverified(here.at(work.checkout), work):
        return "has unverified changes", f"{refusals.VERIFY} {work.id}"
    return None


def _was_left_unverified(here: WorkCheckout, work: Work) -> bool:
    """Return whether a session ended its turn with unverified changes, and none passed since."""
    session = here.ledger.session(work.session)
    if session.work != work.id or session.told in ("", work.waived):
        return False
    if not (work.scope.paths or work.owed):
        return False
    latest = here.ledger.verifications.latest(work=work.id)
    return latest is None or latest.problem is not None or latest.at < session.told_at


def _is_still_unverified(checkout: WorkCheckout, work: Work) -> bool:
    """Return whether the changes are still there. The person may have undone or committed them.

    To be quick, only the work's own files are read.
    """
    if checkout.under_way:
        return True
    snapshots = checkout.snapshots
    committed = snapshots.tree_of(snapshots.git.resolve("HEAD"))
    tree = snapshots.read_over(committed, sorted(work.scope.paths))
    has_changes = tree != committed or bool(work.owed)
    return has_changes and not evidence.is_permitted(checkout, work, tree, whole=True)
