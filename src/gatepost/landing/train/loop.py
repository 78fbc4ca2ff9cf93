"""The train: several goals are judged at once, and each lands as the very commit that was judged.

Only a commit that passed on its exact base may land, and every landing moves the base. Judging one
goal at a time would be right, but slow. So the train assumes that each goal will pass, builds the
next on top of it, and runs their checks and reviews side by side. Only the first entry, the head,
stands on the target itself, so only the head's outcome is acted on.

An example. The target is at T, and the goals a, b and c wait.

    1. They are built as T-A, T-A-B and T-A-B-C, and their checks start.
    2. A check fails on B. That does not count yet, since A may be the cause. But b is no longer
       expected to land, so C is dropped, and c is built again as T-A-C'.
    3. A passes and is published. Now b is the head, and its failure counts: the check is tried on
       A too, and b fails with both results.
    4. C' is the head. Its base is the target, so it is published without being judged again.

Had A failed, B and C' would have been dropped, and b and c judged afresh on T.

The trade-offs:

- A failure wastes the work on all that stands on it. So the window, the number of entries, halves
  at each failure and grows by one at each landing.
- Reviews cost money, so one starts only when the checks of all beneath it have passed.
- Nothing is built behind a change to the gates, which decides how the next goal is judged.
- A train keeps nothing but what it writes to the ledger. After a crash the next one builds its
  entries again, and finds the results and verdicts that still stand.

Slow work runs in threads (`tasks.py`). Every method of `Train` runs on the thread that calls
`advance`, and so needs no lock.
"""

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
)
from gatepost.core.goals.history import Judged, Noted
from gatepost.landing.author.conflicts import Resolution
from gatepost.landing.context import LandingContext
from gatepost.landing.goals import clearing, errors, steps
from gatepost.landing.goals.controls import redirect
from gatepost.landing.goals.crashes import blaming, run_blaming
from gatepost.landing.publish import integration
from gatepost.landing.publish.late_pushes import notice_late_arrivals
from gatepost.landing.target import race
from gatepost.landing.train import stack
from gatepost.landing.train.candidates import is_fixed
from gatepost.landing.train.entry import TrainEntry, train_attempts
from gatepost.landing.train.outcomes import CheckFailed, Passed, Rejected
from gatepost.landing.train.stack import Phase
from gatepost.landing.train.tasks import Tasks
from gatepost.landing.verify.build import AlreadyThere, Conflict
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.landing.verify.review import Edited, redirection, rejection

T = TypeVar("T")
MAX_REFRESHES = 3  # for a target that others keep moving


class Train:
    """The entries for one target, the head first. It exists while the target's lease is held."""

    def __init__(
        self,
        context: LandingContext,
        tasks: Tasks,
        may_admit: Callable[[int], bool] = lambda number: True,
    ) -> None:
        self.context = context  # under the policy of `tip`
        self.tasks = tasks
        self.entries: list[TrainEntry] = []
        self.tip = ""
        self._may_admit = may_admit
        self._check_lock = CheckLock()
        self._checks_running = 0  # stopped checks count too, until their processes are gone
        self._resolving = False
        self._checked_since_look: set[TrainEntry] = set()
        self._refreshes = Counter[int]()  # by goal
        self._unfollowed: Goal | None = None  # the last to land, until the local branch has it
        self._look_at_target()
        self._window = self.context.policy.land.window
        for goal in context.goals.deciding():
            integration.reconcile(self.context, goal, self.tip)
            self._unfollowed = goal
        notice_late_arrivals(context.clone, context.goals)

    @property
    def idle(self) -> bool:
        return not self.entries and not self._checks_running and not self._resolving

    @property
    def publishing(self) -> bool:
        return bool(self.entries) and self.entries[0].publishing

    def advance(self, *, admitting: bool) -> bool:
        """Start whatever can start. Return whether there may be more to do at once."""
        before = self._phases()
        self._drop_stale_entries()
        if self.entries:
            with suppress(Stopped):
                self._act_on_head(self.entries[0])
        next_base = self._drop_stale_entries()
        self._start_reviews()
        self._start_due_checks()
        if admitting and self._has_room():
            self._admit_one(next_base)
        return self._phases() != before

    def halt(self) -> None:
        """Stop the work on every entry."""
        for entry in self.entries:
            entry.stop.set()
            entry.attempts.end()

    def follow(self) -> None:
        """Bring the local branch up to the remote's. That is left for a pause, to save time."""
        goal = self._unfollowed
        self._unfollowed = None
        if goal is None or not self.context.target.remote:
            return
        obstacle = self.context.target.follow(self.tip)
        if obstacle:
            self.context.goals.record(goal, Noted(obstacle, notable=True))

    def _phases(self) -> list[tuple[TrainEntry, Phase]]:
        return [(entry, entry.phase) for entry in self.entries]

    # Keeping each entry on the right base

    def _look_at_target(self) -> None:
        self._move_to(self.context.target.look())

    def _move_to(self, tip: str, *, same_policy: bool = False) -> None:
        self._checked_since_look.clear()
        if tip != self.tip and not same_policy:
            self.context = self.context.at(tip)
        self.tip = tip

    def _drop_stale_entries(self) -> str:
        """Drop the entries whose goal has moved on or whose base will not land.

        Return the base for the next entry.
        """
        for entry in list(self.entries):
            # A publication runs to its end, and is recorded whatever became of the goal.
            if not entry.publishing and not self.context.goals.is_current(entry.goal):
                self._drop(entry)
        if not self.entries or is_fixed(self.entries[0].goal):
            return self.tip
        kept, next_base = stack.sound(self.entries, self.tip)
        if self.entries[0].is_barrier:
            kept = min(kept, 1)
        for entry in self.entries[kept:]:
            self._drop(entry)
        return next_base

    def _drop(self, entry: TrainEntry) -> None:
        """Take an entry out. If its goal still waits to land, it is admitted again."""
        entry.stop.set()
        self._checked_since_look.discard(entry)
        if entry in self.entries:
            self.entries.remove(entry)
            entry.attempts.end()

    def _resize_window(self, *, landed: bool) -> None:
        self._window = stack.resized(self._window, self.context.policy.land.window, landed=landed)

    # Admitting goals

    def _has_room(self) -> bool:
        if len(self.entries) >= self._window or self._resolving:
            return False
        return not any(entry.is_barrier for entry in self.entries)

    def _admit_one(self, base: str) -> None:
        """Add the next goal. One at a time, so that its checks run while the next is built."""
        number = self._next_goal()
        if number is None:
            return
        context = self.context
        goal = context.goals.get(number)
        if goal.step not in GATES or goal.failure or goal.waiting:
            return
        if is_fixed(goal) and self.entries:
            return
        if goal.delivery is Delivery.ATTEST and goal.source:
            context = context.at(goal.source.base)
        entry = TrainEntry(context, goal, base)
        self.entries.append(entry)
        try:
            entry.prepare()
        except Stopped:
            self._drop(entry)

    def _next_goal(self) -> int | None:
        """Return the next goal's number. One on which Gatepost was killed goes last and alone."""
        admitted = {entry.goal.number for entry in self.entries}
        suspects = []
        for number in self.context.goals.ready(GATES):
            if number in admitted or not self._may_admit(number):
                continue
            if not train_attempts(self.context, number).unfinished:
                return number
            suspects.append(number)
        if suspects and not admitted:
            return suspects[0]
        return None

    # Starting slow work

    def _start_reviews(self) -> None:
        for entry in list(stack.reviewable(self.entries)):
            entry.phase = Phase.REVIEWING
            self._start(entry, entry.review, then=entry.conclude)

    def _start_due_checks(self) -> None:
        for entry in self.entries:
            if entry.phase is Phase.BUILT and self._may_start_checks():
                entry.phase = Phase.CHECKING
                self._checked_since_look.add(entry)
                check = partial(entry.check, self._check_lock)
                self._start_checks(entry, check, then=entry.finish_checks)

    def _may_start_checks(self) -> bool:
        return self._checks_running < self.context.fleet.checks_at_once(self.context.policy)

    def _start_checks(
        self, entry: TrainEntry, work: Callable[[], T], then: Callable[[T], None]
    ) -> None:
        def ended() -> None:
            self._checks_running -= 1

        self._checks_running += 1
        self._start(entry, work, then, ended)

    def _start(
        self,
        entry: TrainEntry,
        work: Callable[[], T],
        then: Callable[[T], None],
        ended: Callable[[], None] = lambda: None,
    ) -> None:
        """Run `work` in a thread, and pass its result to `then` if the entry is still wanted.

        An error becomes the entry's outcome. `ended` is called in any case.
        """

        def finished(result: T | GatepostError | Stopped) -> None:
            ended()
            if entry not in self.entries or isinstance(result, Stopped):
                self._drop(entry)
            elif isinstance(result, GatepostError):
                entry.conclude(result)
            else:
                try:
                    then(result)
                except Stopped:
                    self._drop(entry)

        self.tasks.start(partial(run_blaming, entry.goal, work), finished)

    # Acting on the head's outcome

    def _act_on_head(self, head: TrainEntry) -> None:
        just_checked = head.phase is Phase.CHECKED and head in self._checked_since_look
        if just_checked and not is_fixed(head.goal):
            self._look_before_review(head)
        if head.phase is not Phase.JUDGED:
            return
        outcome = head.outcome
        assert outcome is not None
        match outcome:
            case Passed():
                self._on_pass(head, outcome)
            case CheckFailed():
                self._on_failed_check(head, outcome)
            case Rejected():
                self._on_rejection(head, outcome.judged)
            case Edited():
                self._restart(head, outcome.candidate, why="the reviewer edited it")
            case Conflict():
                self._on_conflict(head, outcome)
            case AlreadyThere():
                self._on_already_there(head)
            case GatepostError():
                self._fail(head, outcome)
            case _:
                assert_never(outcome)

    def _look_before_review(self, head: TrainEntry) -> None:
        """See whether the target moved during the checks, so that the head is built again.

        This is the last look. A move after it fails the goal as a race.
        """
        self._look_at_target()
        if head.base == self.tip:
            return
        self._refreshes[head.goal.number] += 1
        if self._refreshes[head.goal.number] > MAX_REFRESHES:
            self._fail(head, race(self.context.target, head.goal.id, head.base, self.tip))

    def _on_pass(self, head: TrainEntry, passed: Passed) -> None:
        try:
            with blaming(head.goal):
                self._publish_if_approved(head, passed.judged)
        except GatepostError as error:
            self._fail(head, error)

    def _publish_if_approved(self, head: TrainEntry, review: Judged | None) -> None:
        person = None
        if head.needs_person:
            person = head.ask_person()
            if person is None:  # the goal now waits for one
                self._drop(head)
                return
            if person.verdict.verdict == "fail":
                self._on_rejection(head, person)
                return
            if self._moved_while_read(head):
                return
        head.phase = Phase.LEAVING
        statement = head.statement(review, person)
        publish = partial(integration.integrate, head.context, head.goal, head.candidate, statement)
        self._start(head, publish, then=partial(self._on_published, head))

    def _moved_while_read(self, entry: TrainEntry) -> bool:
        """Return whether the target moved while a person read the entry at a terminal.

        That is no race: the entry is built again, and their pass may carry to the new candidate.
        """
        if not entry.was_read_at_terminal or is_fixed(entry.goal):
            return False
        entry.was_read_at_terminal = False
        before = self.tip
        self._look_at_target()
        return self.tip != before

    def _on_published(self, head: TrainEntry, result: LandingResult) -> None:
        self._drop(head)
        self._resize_window(landed=True)
        if result.fate is LandingOutcome.EXACT:
            self._move_to(result.commit, same_policy=not head.analysis.gate_changes)
            self._unfollowed = head.goal
            for name in (head.goal.id, f"{head.goal.id}-conflict"):
                clearing.remove(self.context, head.goal, self.context.checkouts.named(name))

    def _on_failed_check(self, head: TrainEntry, failure: CheckFailed) -> None:
        """Try the check on the base. The error that says how it went is the head's next outcome."""
        if self._may_start_checks():
            head.phase = Phase.LEAVING
            explain = partial(head.explain_failure, failure, self._check_lock)
            self._start_checks(head, explain, then=head.conclude)

    def _on_rejection(self, head: TrainEntry, judged: Judged) -> None:
        goals = self.context.goals
        step = redirection(goals, head.goal, judged)
        if step is None:
            self._fail(head, rejection(head.goal, judged))
            return
        self._drop(head)
        self._resize_window(landed=False)
        redirect(goals, head.goal, step, judged.verdict.notes, "the reviewer")

    def _on_conflict(self, head: TrainEntry, conflict: Conflict) -> None:
        def ended() -> None:
            self._resolving = False

        head.phase = Phase.LEAVING
        self._resolving = True
        resolution = Resolution(head.context, head.goal, head.base, conflict, head.stop)
        restart = partial(self._restart, head, why="its conflicts were resolved")
        self._start(head, resolution.build, then=restart, ended=ended)

    def _restart(self, head: TrainEntry, source: Candidate | AlreadyThere, why: str) -> None:
        """Have the head's goal judged afresh, as a change that an agent has altered."""
        if isinstance(source, AlreadyThere):
            head.conclude(source)
            return
        try:
            with blaming(head.goal):
                head.restart_from(source, why)
            self._drop(head)
        except GatepostError as error:
            head.conclude(error)

    def _on_already_there(self, head: TrainEntry) -> None:
        self._drop(head)
        result = LandingResult(LandingOutcome.PRESENT, self.tip, self.tip)
        if head.goal.result and steps.has_landed(head.goal):
            result = head.goal.result
        integration.settle(self.context.goals, head.goal, result)

    def _fail(self, head: TrainEntry, error: GatepostError) -> None:
        """Record the error of the head's goal. Every failure in the train passes through here."""
        self._drop(head)
        self._resize_window(landed=False)
        goal = self.context.goals.get(head.goal.number)
        # A race has shown the target to be elsewhere, and a failed push may have been one.
        with suppress(GatepostError):
            self._look_at_target()
            intent = goal.decision
            if intent and not self.context.clone.git.is_ancestor(intent.candidate, self.tip):
                integration.withdraw(self.context.goals, goal)
        errors.fail(head.context, head.goal, error, self.tip, head.failed_output)
