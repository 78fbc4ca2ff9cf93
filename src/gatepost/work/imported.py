"""Work from another system. It is on the record, paused and failed, and can never be selected."""

import time

from gatepost.core.error import Problem
from gatepost.work.depth import Depth
from gatepost.work.lifecycle import State
from gatepost.work.records import Verification, Work
from gatepost.work.workplace import Workplace


def import_work(place: Workplace, id: str, title: str, depth: Depth, bar: Problem) -> None:
    """A second import of the same id does nothing."""
    with place.observing() as now:
        if place.books.work(id):
            return
        work = Work(
            id=id,
            title=title,
            depth=depth,
            state=State.PAUSED,
            session=bar.code,  # no session's, and not the person's, whose work would own every change in the checkout
            checkout=place.root,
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
        place.books.verifications.put(evidence)
        place.books.save(work, "person", f"imported it as paused, with failed {bar.code} evidence")
