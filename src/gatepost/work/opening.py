"""Opens a checkout together with its clone's ledger of work."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from gatepost.core.error import GatepostError
from gatepost.ledger import Database
from gatepost.project.clone import Clone
from gatepost.work import moves
from gatepost.work.checkout import WorkCheckout
from gatepost.work.state.ledger import WorkLedger
from gatepost.work.watch import Watches


@contextmanager
def opened(clone: Clone) -> Iterator[WorkCheckout]:
    """Open the checkout for one command, which takes fresh snapshots."""
    clone.require_initialised()  # so that nothing is written to a clone that has not opted in
    checkout = open_checkout(clone, None)
    with closing(checkout.ledger.database):
        # This fails in a host's sandbox, for one. `gatepost gc` reports the fault.
        with suppress(GatepostError, OSError):
            checkout.expire_if_due()
        yield checkout


def open_checkout(clone: Clone, watches: Watches | None) -> WorkCheckout:
    """Open the checkout, after following any move of the clone."""
    ledger = WorkLedger(Database(clone.ledger_file, "work", "undo"))
    moves.follow(clone, ledger)
    return WorkCheckout(clone, clone.policy, ledger, watches)


def was_used(clone: Clone) -> bool:
    """Whether the work gate has ever run in the clone. If not, there is nothing to open."""
    return clone.initialised and (clone.state / "snapshots").exists()
