"""Leading the train, which one node at a time does, under the target's lease."""

from functools import partial

from gatepost.core.goals.goal import GATES
from gatepost.core.stop import Stop
from gatepost.landing.context import LandingContext
from gatepost.landing.fleet.dispatch import Dispatch
from gatepost.landing.train.loop import Train
from gatepost.landing.train.tasks import POLL, Tasks
from gatepost.ledger.fleet.nodes import Claim


class Leader:
    """This node's part in leading: taking the lease, renewing it, and giving it up."""

    def __init__(self, context: LandingContext, dispatch: Dispatch) -> None:
        self._context = context
        self._dispatch = dispatch
        self._ledger = dispatch.ledger
        self._lease: Claim | None = None
        self._resigning = False

    def lead(self, stop: Stop) -> None:
        """Run the train until no goal waits, unless another node has the lease."""
        if not self._has_work():
            return
        lease = self._ledger.take_lease(self._context.node)
        if lease is None:
            return
        self._lease = lease
        context = self._context.fenced(partial(self._ledger.holds, lease))
        tasks = Tasks()
        train = None
        try:
            train = Train(context, tasks)
            while self._stays(lease, train, stop):
                if train.advance(admitting=True):
                    tasks.collect(wait=0)
                elif not tasks.collect(wait=POLL):
                    train.follow()
        finally:
            # The lease goes first, so that the jobs which are out are left for the next leader.
            self._lease = None
            try:
                self._ledger.release(lease)
            finally:
                if train:
                    train.halt()
                tasks.join()
        self.call_for_one()

    def renew(self) -> None:
        lease = self._lease  # which the leading thread may clear at any moment
        if lease:
            self._ledger.renew(lease)

    def resign(self) -> None:
        """Give the lease up as soon as no publication is under way."""
        self._resigning = True

    def call_for_one(self) -> None:
        """Queue a job to lead, if goals are waiting. That is needed when a lease has lapsed."""
        if self._has_work():
            self._dispatch.wake_train()

    def _stays(self, lease: Claim, train: Train, stop: Stop) -> bool:
        """Return whether to go on leading. The lease is released only in a transaction that finds
        no goal.
        """
        if (
            stop.is_set
            or (self._resigning and not train.publishing)
            or not self._ledger.holds(lease)
        ):
            return False
        if not train.idle:
            return True
        train.follow()
        with self._context.goals.transaction():
            if self._context.goals.ready(GATES, 1):
                return True
            self._ledger.release(lease)
        return False

    def _has_work(self) -> bool:
        return bool(self._context.goals.ready(GATES, 1) or self._context.goals.deciding())
