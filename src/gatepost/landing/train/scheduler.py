"""Working the queue on one machine.

Any number of processes may do so at once: they meet only in the ledger and in kernel locks.
"""

import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from gatepost.core.digest import digest
from gatepost.core.error import GatepostError, Outage, Problem, Stopped
from gatepost.core.goals.goal import AUTHORING, GATES, Goal, goal_id
from gatepost.core.goals.history import HistoryEntry
from gatepost.core.stop import Stop
from gatepost.landing import callers
from gatepost.landing.author import agent_steps
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import errors, holds, steps
from gatepost.landing.goals.pins import unpin_secrets_once
from gatepost.landing.goals.status import unmet
from gatepost.landing.train.loop import Train
from gatepost.landing.train.tasks import POLL, Tasks
from gatepost.system.locks import Lock

_ACTIVE = (*AUTHORING, *GATES)


class Scheduler:
    """Starts the agents' steps, and runs the train whenever it gets the target's lease."""

    def __init__(
        self,
        context: LandingContext,
        wanted: Collection[int] | None,
        on_entry: Callable[[HistoryEntry], None],
    ) -> None:
        """`wanted` has the goals to see to the end. With None, it is all of them."""
        self._context = context
        self._goals = context.goals
        self._on_entry = on_entry
        self._everything = wanted is None
        self._wanted = set(wanted or ())
        self._tasks = Tasks()
        self._lease = Lock(context.clone.lock_file(f"target-{digest(context.target.name)[:16]}"))
        self._train: Train | None = None
        self._working: dict[int, tuple[Goal, Stop]] = {}
        self._reported = self._goals.last_sequence()
        self._conditions = context.checkouts.conditions()

    def run(self, *, wake: bool) -> list[int]:
        """Work until the wanted goals have landed or stopped, and return their numbers.

        With `wake`, those that wait for a person are looked at again.
        """
        context = self._context
        unpin_secrets_once(context)
        if wake:
            self._wake()
        go_on = self._watch if context.fleet.spread else self._work_once
        try:
            with (
                context.clone.working(),
                context.calling(self._conditions),
                context.clone.git.objects,
            ):
                while go_on():
                    pass
        except KeyboardInterrupt:
            self._halt()
            if not self._everything:
                self._suspend_wanted()
            raise
        finally:
            self._halt()
            self._lease.release()
        return sorted(self._wanted)

    def _watch(self) -> bool:
        """Wait a moment while a fleet's workers do it all.

        Return whether a goal is still running.
        """
        running = True
        with suppress(Outage):  # they wait for the database too
            running = self._any_running()
        if running:
            time.sleep(POLL)
        return running

    def _work_once(self) -> bool:
        """Start what can start, and act on what has finished.

        Return whether there is more to do.
        """
        holds.resume_due(self._goals, self._failing())
        queued = self._ours(self._goals.ready(GATES))
        to_author = self._ours(self._goals.ready(AUTHORING))
        failing = [goal for goal in self._failing() if holds.is_awaited(self._goals, goal)]
        for goal, stop in self._working.values():
            if not self._goals.is_current(goal):
                stop.set()
        for goal in failing:
            if not holds.is_held(goal):
                self._start(goal, agent_steps.handle)
        workable = self._start_authoring(to_author, train_is_wanted=bool(queued))
        try:
            progressed = self._drive_train(wanted=any(map(self._may_admit, queued)))
        except Outage as outage:
            self._hold_queue(outage)
            progressed = True
        self._report_history()
        if not (queued or workable or failing or self._train or self._tasks):
            # Another process may have moved a goal between the questions above.
            return self._any_running()
        if progressed:
            self._tasks.collect(wait=0)
        elif not self._tasks.collect(wait=POLL) and self._train:
            self._train.follow()
        return True

    def _ours(self, numbers: list[int]) -> list[int]:
        """Return those of the goals that this process sees to."""
        if self._everything:
            self._wanted.update(numbers)
        return [number for number in numbers if number in self._wanted]

    def _failing(self) -> list[Goal]:
        """Return our goals that the user's handler has, or that wait for an outage to end."""
        return [goal for goal in self._goals.failing(_ACTIVE) if self._ours([goal.number])]

    def _may_admit(self, number: int) -> bool:
        """Return whether a goal's checks may run here, with this process's variables and files.

        A goal that was handed in under other conditions is left to its own caller. Once that has
        gone, the goal is for whoever works the whole queue.
        """
        if number in self._wanted and not self._everything:
            return True
        conditions = self._goals.get(number).conditions
        if conditions == self._conditions:
            return True
        return self._everything and not callers.is_present(self._context.clone, conditions)

    def _any_running(self) -> bool:
        goals = self._goals
        with goals.transaction():
            ready = map(goals.get, self._ours(goals.ready(_ACTIVE)))
            publishing = self._ours([goal.number for goal in goals.deciding()])
            awaited = any(holds.is_awaited(goals, goal) for goal in self._failing())
            running = bool(publishing) or awaited or any(not unmet(goals, goal) for goal in ready)
        self._report_history()
        return running

    def _drive_train(self, *, wanted: bool) -> bool:
        """Advance the train, if this process has or can get the lease. Return whether it moved."""
        if self._train is None:
            undecided = not all(map(holds.is_held, self._goals.deciding()))
            if not (wanted or undecided) or not self._lease.acquire(wait=False):
                return False
            self._ours([goal.number for goal in self._goals.deciding()])
            self._train = Train(self._context, self._tasks, self._may_admit)
        # Other callers' goals are admitted too, but are no reason to stay: those callers take over.
        progressed = self._train.advance(admitting=wanted)
        if self._train.idle and not progressed:
            self._train.follow()
            self._context = self._train.context
            self._train = None
            self._lease.release()
        return progressed

    def _hold_queue(self, outage: Outage) -> None:
        """Have the queued goals wait for a remote that the train cannot reach, or else raise."""
        queued = self._ours(self._goals.ready(GATES))
        if not (queued and self._context.policy.on_error.wait):
            raise outage
        if self._train is None:
            self._lease.release()
        for number in queued:
            goal = self._goals.get(number)
            if goal.step in GATES:
                with suppress(Stopped):
                    errors.fail(self._context, goal, outage, self._context.target.last_seen())

    def _start_authoring(self, numbers: list[int], *, train_is_wanted: bool) -> bool:
        """Start agents on these goals. Return whether any can be worked on, here or elsewhere."""
        workable = False
        for number in numbers:
            if len(self._working) >= self._context.policy.land.agents:
                return True
            goal = self._goals.get(number)
            if (
                goal.step not in AUTHORING
                or goal.waiting
                or goal.failure
                or unmet(self._goals, goal)
            ):
                continue
            workable = True
            must_go_alone = agent_steps.author_attempts(self._context, goal).unfinished
            if not (must_go_alone and (train_is_wanted or self._working)):
                self._start(goal, agent_steps.author)
        return workable

    def _start(self, goal: Goal, work: Callable[[LandingContext, Goal, Stop], None]) -> None:
        """Start a step outside the train, unless some process is at it or the goal has changed."""
        lock = Lock(self._context.clone.lock_file(goal.id))
        if goal.number in self._working or not lock.acquire(wait=False):
            return
        if self._goals.get(goal.number) != goal:
            lock.release()
            return

        def finished(result: GatepostError | Stopped | None) -> None:
            del self._working[goal.number]
            lock.release()
            if isinstance(result, GatepostError):
                raise result

        stop = Stop()
        self._working[goal.number] = goal, stop
        self._tasks.start(partial(work, self._context, goal, stop), finished)

    def _report_history(self) -> None:
        for entry in self._goals.since(self._reported):
            self._reported = entry.sequence
            if self._everything or entry.goal in self._wanted:
                self._on_entry(entry)

    def _wake(self) -> None:
        """Try the waiting goals again: there may be a terminal now, or their base may have moved."""
        for goal in self._goals.waiting(_ACTIVE):
            if self._ours([goal.number]) and not steps.is_paused(goal):
                with suppress(Stopped):
                    self._goals.change(goal, lambda current: replace(current, waiting=None))

    def _halt(self) -> None:
        if self._train:
            self._train.halt()
        for _, stop in self._working.values():
            stop.set()
        self._tasks.join()

    def _suspend_wanted(self) -> None:
        """Make the wanted goals wait, so that no other train lands what a person interrupted."""
        for number in self._wanted:
            self._suspend(number)

    def _suspend(self, number: int) -> None:
        message = f"The landing of {goal_id(number)} was interrupted."
        waiting = Problem("interrupted", message, "gatepost run")
        with self._goals.transaction():
            goal = self._goals.get(number)
            if steps.is_running(goal) and (holds.is_held(goal) or not goal.failure):
                self._goals.change(
                    goal, lambda current: replace(steps.again(current), waiting=waiting)
                )
