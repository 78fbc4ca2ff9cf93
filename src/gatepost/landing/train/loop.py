"""The train: several goals are judged at once, and each lands as the very commit that was judged.

The target may only move to a commit that passed its checks, and every landing moves the base.
Judging one goal at a time would be right, but slow. So the train assumes that each goal will pass,
and builds the next on top of it. Entries that are ready together form a batch. The checks run on
its last commit, the top, and each entry is reviewed as its own commit. Then the target moves once,
to the top. An outcome counts only when all that the entry stands on has landed.

An example. The target is at T, and the goals a, b and c wait.

    1. They are built as T-A, T-A-B and T-A-B-C, and the checks start on C.
    2. A check fails. The search (`search.py`) finds that its failing tests pass on A and fail on B.
    3. That does not count yet, since A may not land. But b is no longer expected to, so C is
       dropped, and c is built again as T-A-C'.
    4. The checks pass on C', A and C' pass their reviews, and the target moves from T to C'.
    5. Now b's base has landed, and b fails.

Had A's review failed, B and C' would have been dropped, and b and c judged afresh on T.

The trade-offs:

- A failure wastes the work on all that stands on it. So batches shrink when failures are common.
  The window, the number of entries, halves at each failure and grows by one at each landing, but
  always has room for one batch.
- A batch that loses an entry is checked again: a pass on its top says nothing of a part of it.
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

from msgspec.structs import replace

from gatepost.core.error import ErrorCode, GatepostError, Outage, SharedFailure, Stopped
from gatepost.core.goals.goal import (
    GATES,
    Candidate,
    Delivery,
    Goal,
    LandingOutcome,
    LandingResult,
)
from gatepost.core.goals.history import Judged, Noted
from gatepost.core.text import short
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
from gatepost.landing.train.checking import Checking
from gatepost.landing.train.entry import TrainEntry, train_attempts
from gatepost.landing.train.outcomes import CheckFailed, Passed, Rejected
from gatepost.landing.train.stack import Phase
from gatepost.landing.train.tasks import Tasks
from gatepost.landing.verify.build import AlreadyThere, Conflict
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
        self._checking = Checking(tasks)
        self._filling = False  # the next `advance` may admit a goal
        self._overtaken: set[TrainEntry] = set()  # whose base landed in the middle of a batch
        self._kept_apart: set[int] = set()  # goals of a batch that could not be published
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
        return not self.entries and not self._checking.running and not self._resolving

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
        self._start_due_checks(more_to_come=True)
        was_filling = self._filling
        self._filling = admitting and self._has_room() and self._admit_one(next_base)
        if self._filling or was_filling:
            return True
        self._start_due_checks(more_to_come=admitting and self._room_is_coming())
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
            if entry.publishing:
                continue
            if entry.stop.is_set or not self.context.goals.is_current(entry.goal):
                self._drop(entry)
        next_base = self.tip
        stacked = [entry for entry in self.entries if entry not in self._overtaken]
        if stacked and not is_fixed(stacked[0].goal):
            kept, next_base = stack.sound(stacked, self.tip)
            if stacked[0].is_barrier:
                kept = min(kept, 1)
            for entry in stacked[kept:]:
                self._drop(entry)
        self._checking.break_up_stale(self.entries)
        return next_base

    def _drop(self, entry: TrainEntry) -> None:
        """Take an entry out. If its goal still waits to land, it is admitted again."""
        entry.stop.set()
        self._checked_since_look.discard(entry)
        self._overtaken.discard(entry)
        if entry in self.entries:
            self._filling = True
            self.entries.remove(entry)
            entry.attempts.end()

    def _resize_window(self, *, landed: bool) -> None:
        self._window = stack.resized(self._window, self.context.policy.land.window, landed=landed)

    # Admitting goals

    def _has_room(self) -> bool:
        room = max(self._window, self._checking.batch_size(self.context))
        if len(self.entries) >= room or self._resolving:
            return False
        return not any(entry.is_barrier for entry in self.entries)

    def _room_is_coming(self) -> bool:
        """Return whether a queued goal will get the place of a batch that is under way.

        To start a small batch meanwhile would cost a run of the checks.
        """
        under_way = any(entry.top and entry.batch_top for entry in self.entries)
        return under_way and not self._has_room() and self._next_goal() is not None

    def _admit_one(self, base: str) -> bool:
        """Add the next goal, if there is one. Between two, a full batch can start its checks."""
        number = self._next_goal()
        if number is None:
            return False
        context = self.context
        goal = context.goals.get(number)
        if goal.step not in GATES or goal.failure or goal.waiting:
            return False
        if is_fixed(goal) and self.entries:
            return False
        if goal.delivery is Delivery.ATTEST and goal.source:
            context = context.at(goal.source.base)
        entry = TrainEntry(context, goal, base)
        if number in self._kept_apart:
            entry.keep_apart()
        self.entries.append(entry)
        try:
            entry.prepare()
        except Stopped:
            self._drop(entry)
        return True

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

    def _start_due_checks(self, *, more_to_come: bool) -> None:
        self._checking.start_due(self.context, self.entries, more_to_come=more_to_come)
        self._checked_since_look.update(
            entry for entry in self.entries if entry.batch_top and not entry.is_checked
        )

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
            self._finish(entry, then, result)

        self.tasks.start(partial(run_blaming, entry.goal, work), finished)

    def _finish(
        self, entry: TrainEntry, then: Callable[[T], None], result: T | GatepostError | Stopped
    ) -> None:
        if entry not in self.entries or isinstance(result, Stopped):
            self._drop(entry)
        elif isinstance(result, GatepostError):
            entry.conclude(result)
        else:
            try:
                then(result)
            except Stopped:
                self._drop(entry)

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
                self._on_pass(head)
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

    def _on_pass(self, head: TrainEntry) -> None:
        """Publish the head's batch, once its checks have passed and so has each of its reviews."""
        batch = self._checking.batch_of(head)
        members = batch.entries if batch else [head]
        if not all(entry.is_checked and isinstance(entry.outcome, Passed) for entry in members):
            return
        approved = []
        for entry in members:
            approval = self._approval(entry)
            if approval is None:
                return
            approved.append(approval)
        for entry in members:
            entry.phase = Phase.LEAVING
        publish = partial(integration.integrate, head.context, approved)
        self.tasks.start(
            partial(run_blaming, head.goal, publish), partial(self._on_publication_ended, members)
        )

    def _approval(self, entry: TrainEntry) -> integration.Approved | None:
        """Return what to publish for an entry, unless a person refuses it or is not there to ask."""
        passed = entry.outcome
        assert isinstance(passed, Passed)
        person = None
        try:
            with blaming(entry.goal):
                if entry.needs_person:
                    person = entry.ask_person()
                    if person is None:  # the goal now waits for one
                        self._drop(entry)
                        return None
                    if person.verdict.verdict == "fail":
                        entry.conclude(Rejected(person))
                        return None
                    if self._moved_while_read(entry):
                        return None
                statement = entry.statement(passed.judged, person)
        except GatepostError as error:
            entry.conclude(error)
            return None
        return integration.Approved(entry.goal, entry.candidate, statement)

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

    def _on_publication_ended(
        self, members: list[TrainEntry], result: LandingResult | GatepostError | Stopped
    ) -> None:
        for entry in members:
            self._drop(entry)
        if isinstance(result, GatepostError):
            self._on_not_published(members, result)
        elif not isinstance(result, Stopped):
            self._on_published(members, result)

    def _on_published(self, members: list[TrainEntry], result: LandingResult) -> None:
        top = members[-1]
        for _ in members:
            self._resize_window(landed=True)
            self._checking.count_landing()
        if result.fate is not LandingOutcome.EXACT:
            return
        self._move_to(result.commit, same_policy=not top.analysis.gate_changes)
        self._unfollowed = top.goal
        self._overtake({entry.candidate.commit for entry in members[:-1]})
        for entry in members:
            for name in (entry.goal.id, f"{entry.goal.id}-conflict"):
                clearing.remove(self.context, entry.goal, self.context.checkouts.named(name))

    def _overtake(self, landed: set[str]) -> None:
        """See to the entries that were set aside in the middle of a batch which has now landed.

        An outcome that stopped one of them counts. The others are built again on the target.
        """
        for entry in list(self.entries):
            if entry.base not in landed:
                continue
            if entry.is_out and not isinstance(entry.outcome, Conflict):
                self._overtaken.add(entry)
            else:
                self._drop(entry)

    def _on_not_published(self, members: list[TrainEntry], error: GatepostError) -> None:
        """Give the error to the goals that it is known to be about. The others are built again."""
        if len(members) == 1 or isinstance(error, Outage):
            blamed = members
        elif error.code == "race":
            blamed = members[:1]
        else:
            # A hook or the remote may have refused any one of the changes.
            blamed = []
            self._kept_apart.update(entry.goal.number for entry in members)
        self._learn_what_arrived(members)
        for entry in blamed:
            with suppress(Stopped):
                self._record_failure(entry, error)

    def _on_failed_check(self, head: TrainEntry, failure: CheckFailed) -> None:
        """Compare the check with the base. The error that says how is the head's next outcome."""
        lock = self._checking.lock
        if failure.led_a_batch and not head.base_was_checked(failure, lock):
            # The rest of its batch is checked on the same base anyway, and a pass spares a run.
            behind = next((entry for entry in self.entries if entry.top), None)
            if behind and behind.is_checked and failure.is_answered_by(behind.results):
                where = short(behind.checked_commit)
                compared = f"It passes on the base with the goals that came after, {where}"
                failure = replace(failure, compared=compared)
            elif self._awaits_first_result(behind):
                return
        if failure.compared or self._checking.has_spare_job(self.context):
            head.phase = Phase.LEAVING
            explain = partial(head.explain_failure, failure, lock)
            self._checking.start(head, explain, then=partial(self._finish, head, head.conclude))

    def _awaits_first_result(self, entry: TrainEntry | None) -> bool:
        """Return whether an entry's batch has yet to pass or fail. None is the next to be built."""
        if entry is None:
            return self._filling
        batch = self._checking.batch_of(entry)
        return batch is None or not (batch.has_passed or batch.has_failed)

    def _on_rejection(self, head: TrainEntry, judged: Judged) -> None:
        goals = self.context.goals
        step = redirection(goals, head.goal, judged)
        if step is None:
            self._fail(head, rejection(head.goal, judged))
            return
        self._drop(head)
        self._resize_window(landed=False)
        self._checking.count_refusal()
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
        self._drop(head)
        self._learn_what_arrived([head])
        self._record_failure(head, error)

    def _learn_what_arrived(self, entries: list[TrainEntry]) -> None:
        """Look at the target, and withdraw these goals' intents to publish what it lacks.

        A race has shown the target to be elsewhere, and a failed push may have been one.
        """
        with suppress(GatepostError, Stopped):
            self._look_at_target()
            for entry in entries:
                goal = self.context.goals.get(entry.goal.number)
                intent = goal.decision
                if intent and not self.context.clone.git.is_ancestor(intent.candidate, self.tip):
                    integration.withdraw(self.context.goals, goal)

    def _record_failure(self, entry: TrainEntry, error: GatepostError) -> None:
        """Record the error of an entry's goal. Every failure in the train passes through here."""
        self._resize_window(landed=False)
        if error.code in (ErrorCode.CHECK_FAILED, ErrorCode.REVIEW_FAILED):
            self._checking.count_refusal(target_is_red=isinstance(error, SharedFailure))
        errors.fail(entry.context, entry.goal, error, self.tip, entry.failed_output)
