"""Running the train's checks: forming batches, probing them, and keeping to `[land] jobs`."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from gatepost.core.error import GatepostError, Outage, Stopped
from gatepost.core.goals.history import Batched
from gatepost.core.suite import SuiteFacts
from gatepost.landing.context import LandingContext
from gatepost.landing.goals.crashes import run_blaming
from gatepost.landing.train import stack
from gatepost.landing.train.batch import Batch, ProbeResult
from gatepost.landing.train.entry import TrainEntry
from gatepost.landing.train.search import Probe
from gatepost.landing.train.stack import Phase
from gatepost.landing.train.tasks import Tasks
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.landing.verify.suspects import Suspects

T = TypeVar("T")
_REMEMBERED = 16  # goals, whose outcomes decide the size of a batch


class Checking:
    """The batches of one train, and the checks that are running for them."""

    def __init__(self, tasks: Tasks) -> None:
        self.lock = CheckLock()
        self.running = 0  # stopped checks count too, until their processes are gone
        self._tasks = tasks
        self._batches: list[Batch] = []
        self._refused = deque[bool](maxlen=_REMEMBERED)
        self._target_is_red = False
        self._unexplained: Suspects | None = None  # of the last batch that lost a culprit

    # The size of a batch

    def batch_size(self, context: LandingContext) -> int:
        # On a target that fails by itself, a search would only ever find the first goal.
        if self._target_is_red:
            return 1
        land = context.policy.land
        return stack.batch_size(min(land.batch or land.window, land.window), self._refused)

    def count_landing(self) -> None:
        self._refused.append(False)
        self._target_is_red = False

    def count_refusal(self, *, target_is_red: bool = False) -> None:
        self._refused.append(True)
        self._target_is_red = target_is_red

    # The batches

    def batch_of(self, entry: TrainEntry) -> Batch | None:
        return next((batch for batch in self._batches if entry in batch.entries), None)

    def break_up_stale(self, entries: Sequence[TrainEntry]) -> None:
        """Break up each batch that has lost an entry."""
        for batch in list(self._batches):
            if not batch.is_intact(entries):
                self._batches.remove(batch)
                batch.break_up()

    def start_due(
        self, context: LandingContext, entries: Sequence[TrainEntry], *, more_to_come: bool
    ) -> None:
        """Start the probes and the batches for which there are jobs, nearest the head first.

        With `more_to_come`, a batch that is not full waits for further entries.
        """
        for entry in entries:
            batch = self.batch_of(entry)
            if batch and entry is batch.top:
                self._probe(context, batch)
            if batch and entry.is_checked and entry.phase is Phase.OBSERVING:
                self._observe(context, batch, entry)
        while self.has_spare_job(context):
            members, is_open = stack.next_batch(entries, self.batch_size(context))
            if not members or (is_open and more_to_come):
                return
            self._probe(context, self._form(context, members))

    def _form(self, context: LandingContext, members: list[TrainEntry]) -> Batch:
        for position, entry in enumerate(members):
            entry.join_batch(members[:position])
        suspects = self._unexplained
        self._unexplained = None
        if suspects and suspects.check not in members[-1].due:
            suspects = None
        batch = Batch(members, suspects)
        self._batches.append(batch)
        if len(members) > 1:
            numbers = tuple(entry.goal.number for entry in members)
            with context.goals.transaction():
                for entry in members:
                    context.goals.record(entry.goal, Batched(numbers, batch.top.candidate.commit))
        return batch

    # The probes

    def has_spare_job(self, context: LandingContext) -> bool:
        return self.running < context.fleet.checks_at_once(context.policy)

    def _probe(self, context: LandingContext, batch: Batch) -> None:
        """Start a round of probes, unless one is under way."""
        if batch.has_passed or batch.probes_running or not self.has_spare_job(context):
            return
        most = 1
        if batch.has_failed:
            most = max(1, context.fleet.probes_at_once(context.policy) - self.running)
        for probe in batch.next_probes(most):
            entry = batch.entry_for(probe)
            # In a fleet a goal has one job at a time.
            if entry.is_probed or entry.phase is Phase.REVIEWING:
                continue
            batch.probes_running += 1
            work: Callable[[], ProbeResult] = partial(entry.check, self.lock)
            if probe.quick:
                assert batch.suspects
                work = partial(entry.probe, batch.commit_for(probe), batch.suspects, self.lock)
            self.start(entry, work, then=partial(self._on_probed, batch, probe))

    def _observe(self, context: LandingContext, batch: Batch, entry: TrainEntry) -> None:
        def observed(facts: SuiteFacts | GatepostError | Stopped | None) -> None:
            if isinstance(facts, Stopped):
                entry.stop.set()
            elif isinstance(facts, GatepostError):
                entry.conclude(facts)
            else:
                entry.finish_observing(batch.stack, facts)

        if self.has_spare_job(context) and not entry.is_probed:
            self.start(entry, partial(entry.observe, batch.stack, self.lock), then=observed)

    def start(
        self,
        entry: TrainEntry,
        work: Callable[[], T],
        then: Callable[[T | GatepostError | Stopped], None],
    ) -> None:
        """Run checks of an entry in a thread, as one of the jobs."""

        def finished(result: T | GatepostError | Stopped) -> None:
            self.running -= 1
            entry.is_probed = False
            then(result)

        self.running += 1
        entry.is_probed = True
        self._tasks.start(partial(run_blaming, entry.goal, work), finished)

    def _on_probed(self, batch: Batch, probe: Probe, result: ProbeResult | Stopped) -> None:
        batch.probes_running -= 1
        if batch not in self._batches:
            return
        if isinstance(result, Stopped):
            batch.entry_for(probe).stop.set()
        elif isinstance(result, Outage):  # no goal caused it, so there is none to look for
            batch.entries[0].conclude(result)
        else:
            batch.note(probe, result)
            if not batch.probes_running:
                self._conclude(batch)

    def _conclude(self, batch: Batch) -> None:
        rest = batch.conclude()
        self._unexplained = batch.unexplained or self._unexplained
        if rest:
            self._batches.append(rest)
            self._conclude(rest)
