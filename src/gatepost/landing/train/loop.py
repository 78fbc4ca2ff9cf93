"""The lease's owner stacks the waiting candidates, overlaps their gates, and publishes them in order."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar, assert_never

from gatepost.core.error import GatepostError, Stopped
from gatepost.core.goals.goal import (
    GATES,
    Candidate,
    Delivery,
    Goal,
    LandingOutcome,
    LandingResult,
    Step,
)
from gatepost.core.goals.history import Checked, Judged, Noted
from gatepost.landing.author.conflicts import Resolution
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import clearing, errors, steps
from gatepost.landing.goals.controls import redirect
from gatepost.landing.goals.crashes import blaming, run_blaming
from gatepost.landing.publish import integration
from gatepost.landing.publish.late_pushes import notice_late_arrivals
from gatepost.landing.target import race
from gatepost.landing.train import stack
from gatepost.landing.train.entry import Passed, TrainEntry, is_fixed, train_attempts
from gatepost.landing.train.stack import Phase
from gatepost.landing.train.tasks import Tasks
from gatepost.landing.verify.build import AlreadyThere, Conflict
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.landing.verify.review import Edited, rejection

T = TypeVar("T")
MAX_REFRESHES = 3  # for a target that others keep moving
MAX_REDIRECTS = 3


class Train:
    """It exists while the target's lease is held."""

    def __init__(
        self,
        context: LandingContext,
        tasks: Tasks,
        may_board: Callable[[int], bool] = lambda number: True,
    ) -> None:
        self.context = context
        self.tasks = tasks
        self._may_board = may_board
        self.cars: list[TrainEntry] = []
        self.tip = ""
        self._check_lock = CheckLock()
        self._checking = 0  # stopped checks count too, until their processes are gone
        self._resolving = False
        self._cold = True
        # the cars whose checks began after the last look at the target
        self._unseen: set[TrainEntry] = set()
        self._refreshes = Counter[int]()
        self._unfollowed: Goal | None = None
        self._look()
        self._window = self.context.policy.land.window
        for goal in context.goals.deciding():
            integration.reconcile(self.context, goal, self.tip)
            self._unfollowed = goal
        notice_late_arrivals(context.clone, context.goals)

    @property
    def idle(self) -> bool:
        return not self.cars and not self._checking and not self._resolving

    @property
    def publishing(self) -> bool:
        return bool(self.cars) and self.cars[0].publishing

    @property
    def _may_check(self) -> bool:
        return self._checking < self.context.fleet.checks_at_once(self.context.policy)

    def advance(self, *, boarding: bool) -> bool:
        """Start whatever can start. Returns whether there may be more to do at once."""
        before = [(car, car.phase) for car in self.cars]
        self._restack()
        if self.cars:
            with suppress(Stopped):
                self._serve(self.cars[0])
        base = self._restack()
        for car in list(stack.reviewable(self.cars)):
            car.phase = Phase.REVIEWING
            self._start(car, car.review, car.conclude)
        for car in self.cars:
            if car.phase is Phase.BUILT and self._may_check:
                car.phase = Phase.CHECKING
                self._unseen.add(car)
                self._start_checks(car, partial(car.check, self._check_lock), car.checked)
                if self._cold:
                    self._cold = False
                    self.tasks.start(self.context.warm, lambda _: None)
        if boarding:
            self._board(base)
        return before != [(car, car.phase) for car in self.cars]

    def halt(self) -> None:
        for car in self.cars:
            car.stop.set()
            car.attempts.end()

    def follow(self) -> None:
        """The local branch follows the remote when the train has a moment, not after each push."""
        goal = self._unfollowed
        self._unfollowed = None
        if (
            goal
            and self.context.target.remote
            and (obstacle := self.context.target.follow(self.tip))
        ):
            self.context.goals.record(goal, Noted(obstacle, notable=True))

    def _look(self) -> None:
        self._stand_on(self.context.target.look())

    def _stand_on(self, tip: str, *, same_policy: bool = False) -> None:
        self._unseen.clear()
        if tip != self.tip and not same_policy:
            self.context = self.context.at(tip)
        self.tip = tip

    def _restack(self) -> str:
        """Drop the cars whose goal has moved on or whose base will not be there. Returns the base for the next."""
        for car in list(self.cars):
            # A publication that is under way runs to its end, and is recorded whatever became of the goal.
            if not car.publishing and not self.context.goals.is_current(car.goal):
                self._drop(car)
        if self.cars and is_fixed(self.cars[0].goal):
            return self.tip
        count, base = stack.sound(self.cars, self.tip)
        alone = bool(self.cars) and self.cars[0].is_barrier
        for car in self.cars[min(count, 1) if alone else count :]:
            self._drop(car)
        return base

    def _drop(self, car: TrainEntry) -> None:
        car.stop.set()
        self._unseen.discard(car)
        if car in self.cars:
            self.cars.remove(car)
            car.attempts.end()

    def _board(self, base: str) -> None:
        """One at a time, so that the first is in its checks while the next is built."""
        if (
            len(self.cars) >= self._window
            or self._resolving
            or any(car.is_barrier for car in self.cars)
        ):
            return
        context = self.context
        number = self._next_to_board()
        if number is None:
            return
        goal = context.goals.get(number)
        if goal.step not in GATES or goal.failure or goal.waiting or (is_fixed(goal) and self.cars):
            return
        if goal.delivery is Delivery.ATTEST and goal.source:
            context = context.at(goal.source.base)
        car = TrainEntry(context, goal, base)
        self.cars.append(car)
        try:
            car.board()
        except Stopped:
            self._drop(car)

    def _next_to_board(self) -> int | None:
        """A goal that was aboard when Gatepost was killed waits until no other is left."""
        aboard = {car.goal.number for car in self.cars}
        suspects = []
        for number in self.context.goals.ready(GATES):
            if number in aboard or not self._may_board(number):
                continue
            if not train_attempts(self.context, number).unfinished:
                return number
            suspects.append(number)
        return suspects[0] if suspects and not aboard else None

    def _start(
        self,
        car: TrainEntry,
        work: Callable[[], T],
        then: Callable[[T], None],
        ended: Callable[[], None] = lambda: None,
    ) -> None:
        def finished(result: T | GatepostError | Stopped) -> None:
            ended()
            try:
                if car not in self.cars or isinstance(result, Stopped):
                    raise Stopped
                car.conclude(result) if isinstance(result, GatepostError) else then(result)
            except Stopped:
                self._drop(car)

        self.tasks.start(partial(run_blaming, car.goal, work), finished)

    def _start_checks(
        self, car: TrainEntry, work: Callable[[], T], then: Callable[[T], None]
    ) -> None:
        def ended() -> None:
            self._checking -= 1

        self._checking += 1
        self._start(car, work, then, ended)

    def _serve(self, head: TrainEntry) -> None:
        """The head stands on the target itself, so its outcome counts."""
        if head.phase is Phase.CHECKED and head in self._unseen and not is_fixed(head.goal):
            self._last_look(head)
        if head.phase is not Phase.JUDGED:
            return
        match outcome := head.outcome:
            case Passed():
                self._try_to_publish(head, outcome.judged)
            case Checked():
                self._compare_with_base(head, outcome)
            case Judged():
                self._reject(head, outcome)
            case Edited():
                self._replace(head, outcome.candidate, why="the reviewer edited it")
            case Conflict():
                self._resolve(head, outcome)
            case AlreadyThere():
                self._already_there(head)
            case GatepostError() | None:
                assert outcome
                self._fail(head, outcome)
            case _:
                assert_never(outcome)

    def _last_look(self, head: TrainEntry) -> None:
        """Up to here a target that moves means a refresh. From here on it is a race."""
        self._look()
        if head.base != self.tip:
            self._refreshes[head.goal.number] += 1
            if self._refreshes[head.goal.number] > MAX_REFRESHES:
                self._fail(head, race(self.context.target, head.goal.id, head.base, self.tip))

    def _try_to_publish(self, head: TrainEntry, judged: Judged | None) -> None:
        try:
            with blaming(head.goal):
                self._publish(head, judged)
        except GatepostError as error:
            self._fail(head, error)

    def _publish(self, head: TrainEntry, judged: Judged | None) -> None:
        person = head.ask_person() if head.needs_person else None
        if head.needs_person and person is None:
            self._drop(head)
        elif person and person.verdict.verdict == "fail":
            self._reject(head, person)
        else:
            head.phase = Phase.LEAVING
            work = partial(
                integration.integrate,
                head.context,
                head.goal,
                head.candidate,
                head.landing(judged, person),
            )
            self._start(head, work, partial(self._published, head))

    def _published(self, head: TrainEntry, result: LandingResult) -> None:
        self._drop(head)
        self._window = stack.resized(self._window, self.context.policy.land.window, landed=True)
        if result.fate is LandingOutcome.EXACT:
            self._stand_on(result.commit, same_policy=not head.analysis.gate_changes)
            self._unfollowed = head.goal
            for name in (head.goal.id, f"{head.goal.id}-conflict"):
                clearing.remove(self.context, head.goal, self.context.checkouts.named(name))

    def _compare_with_base(self, head: TrainEntry, failed: Checked) -> None:
        if self._may_check:
            head.phase = Phase.LEAVING
            self._start_checks(
                head,
                partial(head.quality(self._check_lock).finding, failed, head.results),
                head.conclude,
            )

    def _reject(self, head: TrainEntry, judged: Judged) -> None:
        goals = self.context.goals
        step = judged.verdict.redirect
        earlier = (entry.fact for entry in goals.history(head.goal.number))
        if (
            step
            and sum(isinstance(it, Judged) and bool(it.verdict.redirect) for it in earlier)
            <= MAX_REDIRECTS
        ):
            self._leave_unlanded(head)
            redirect(goals, head.goal, Step(step), judged.verdict.notes, "the reviewer")
        else:
            self._fail(head, rejection(head.goal, judged))

    def _resolve(self, head: TrainEntry, conflict: Conflict) -> None:
        def ended() -> None:
            self._resolving = False

        head.phase = Phase.LEAVING
        self._resolving = True
        resolution = Resolution(head.context, head.goal, head.base, conflict, head.stop)
        self._start(
            head,
            resolution.build,
            partial(self._replace, head, why="its conflicts were resolved"),
            ended,
        )

    def _replace(self, head: TrainEntry, source: Candidate | AlreadyThere, why: str) -> None:
        if isinstance(source, AlreadyThere):
            head.conclude(source)
        else:
            try:
                with blaming(head.goal):
                    head.restart_from(source, why)
                self._drop(head)
            except GatepostError as error:
                head.conclude(error)

    def _already_there(self, head: TrainEntry) -> None:
        self._drop(head)
        known = head.goal.result if steps.has_landed(head.goal) else None
        integration.settle(
            self.context.goals,
            head.goal,
            known or LandingResult(LandingOutcome.PRESENT, self.tip, self.tip),
        )

    def _fail(self, head: TrainEntry, error: GatepostError) -> None:
        self._leave_unlanded(head)
        goal = self.context.goals.get(head.goal.number)
        # A race has shown the target to be elsewhere, and a failed push may have been one.
        with suppress(GatepostError):
            self._look()
            if goal.decision and not self.context.clone.git.is_ancestor(
                goal.decision.candidate, self.tip
            ):
                integration.withdraw(self.context.goals, goal)
        errors.fail(head.context, head.goal, error, self.tip, head.failed_output)

    def _leave_unlanded(self, head: TrainEntry) -> None:
        self._drop(head)
        self._window = stack.resized(self._window, self.context.policy.land.window, landed=False)
