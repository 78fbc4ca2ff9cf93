"""Work from another system. It is on the record, paused and failed, and can never be selected."""

import time

from gatepost.core.error import Problem
from gatepost.work.checkout import WorkCheckout
from gatepost.work.state.depth import Depth
from gatepost.work.state.lifecycle import WorkState
from gatepost.work.state.records import Verification, Work


def import_work(checkout: WorkCheckout, id: str, title: str, depth: Depth, bar: Problem) -> None:
    """Record work that `bar` keeps from being selected. A second import of an id does nothing."""
    with checkout.observing() as now:
        if checkout.ledger.work(id):
            return
        work = Work(
            id=id,
            title=title,
            depth=depth,
            state=WorkState.PAUSED,
            # No session's, and not the person's, whose work would own every change in the checkout.
            session=bar.code,
            checkout=checkout.root,
            branch=None,
            baseline=now,
            seen=now,
            barred=bar,
        )
        evidence = Verification(
            work=id,
            tree=now.tree,
            snapshot=now.digest,
            definitions="",
            staged=False,
            at=time.time(),
            paths=frozenset(),
            left_out=frozenset(),
            results=(),
            problem=bar,
        )
        checkout.ledger.verifications.put(evidence)
        checkout.ledger.save(
            work, "person", f"imported it as paused, with failed {bar.code} evidence"
        )
