"""One goal in the train, on one exact base: its candidate, and what the gates made of it."""

from collections.abc import Sequence
from contextlib import suppress

from msgspec.structs import replace

from gatepost.config import POLICY_FILE
from gatepost.core.agent import PersonNeeded
from gatepost.core.error import GatepostError, Stopped
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import Candidate, Delivery, Goal, Step
from gatepost.core.goals.history import Built, Checked, Entered, Judged, Noted, Probed
from gatepost.core.stop import Stop
from gatepost.core.suite import SuiteFacts
from gatepost.core.text import short
from gatepost.landing.attest.statement import Landing
from gatepost.landing.context import LandingContext, RemoteJob, remake_command
from gatepost.landing.goals import steps
from gatepost.landing.goals.crashes import Attempts, blaming
from gatepost.landing.goals.pins import pin
from gatepost.landing.goals.verdicts import PERSON, persons_fail, persons_verdict
from gatepost.landing.leaks import Leak, leaks_of, refuse_leaks
from gatepost.landing.train.candidates import build_key, candidate_for, is_fixed
from gatepost.landing.train.evidence import Evidence, describe_landing, evidence_when_forced
from gatepost.landing.train.outcomes import CheckFailed, Outcome, Passed, Rejected
from gatepost.landing.train.stack import Phase
from gatepost.landing.verify import observation
from gatepost.landing.verify.build import Conflict
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.landing.verify.diff_analysis import DiffAnalysis, analyse_diff
from gatepost.landing.verify.diff_analysis.init_files import without_init_files
from gatepost.landing.verify.gitlinks import refuse_stray_gitlinks
from gatepost.landing.verify.review import CandidateReview, Edited, verdict_needed
from gatepost.landing.verify.run_checks import CandidateChecks, waived
from gatepost.landing.verify.suspects import Suspects, probe, suspects_of
from gatepost.project import checks


class TrainEntry:
    """A goal that is being judged on one base. On another base, it is another entry.

    The train calls `prepare`, `join_batch`, `pass_checks`, `review` and `statement`, in that
    order, until the entry has an outcome. `check` is called only if the entry's own commit is the
    one to check. In a fleet `check` and `review` ask another node, which makes an entry of its own
    and calls `check_here` or `review_here`.
    """

    # Both are set by `examine`. An entry that could not be built has neither.
    candidate: Candidate
    analysis: DiffAnalysis

    def __init__(
        self, context: LandingContext, goal: Goal, base: str, stop: Stop | None = None
    ) -> None:
        self.context = context
        self.goal = goal  # as last written from here: its occurrence is the fence
        self.base = base
        self.phase = Phase.BUILT
        self.outcome: Outcome | None = None
        self.batch_top: TrainEntry | None = None
        self.is_checked = False
        self.is_probed = False  # checks are running for it
        self.checked_commit = ""  # the one that `results` are of: its own, or its batch's top
        self.results: list[CheckResult] = []
        self.stop = stop or Stop()
        self.needs_person = False
        self.was_read_at_terminal = False  # and the target has not been looked at since
        self.attempts = train_attempts(context, goal.number)
        self._leaks: list[Leak] = []
        self._may_crash = bool(self.attempts.unfinished)
        self._will_wait_for_person = False
        self._kept_apart = False
        self._ahead_in_batch: Sequence[TrainEntry] = ()
        self._observed_with = ""  # the commit whose results the facts about its tests rest on

    # What the train asks

    @property
    def top(self) -> str | None:
        """The commit that the next entry is built on. None if this one will not move the target."""
        if self.is_out:
            return None
        if self._will_wait_for_person or self.context.delivery_of(self.goal) is not Delivery.PUSH:
            return None
        return self.candidate.commit

    @property
    def is_out(self) -> bool:
        return self.outcome is not None and not isinstance(self.outcome, Passed)

    @property
    def goes_alone(self) -> bool:
        """Whether this entry may share no batch.

        A waiver must excuse no other goal, and changed gates must check no other goal.
        """
        return self._kept_apart or self.is_barrier or bool(waived(self.goal, self.candidate))

    def keep_apart(self) -> None:
        self._kept_apart = True

    @property
    def is_barrier(self) -> bool:
        """Whether nothing may be built behind this entry."""
        being_resolved = isinstance(self.outcome, Conflict) and self.phase is Phase.LEAVING
        if is_fixed(self.goal) or self._may_crash or being_resolved:
            return True
        # Whatever follows a change to the gates is judged under the changed gates.
        return bool(self.top and self.analysis.gate_changes)

    @property
    def publishing(self) -> bool:
        return self.phase is Phase.LEAVING and isinstance(self.outcome, Passed)

    @property
    def failed_output(self) -> str:
        return "".join(result.output for result in self.results if not result.passed)

    def conclude(self, outcome: Outcome) -> None:
        self.phase = Phase.JUDGED
        self.outcome = outcome
        self._observe_if_due()

    # The candidate

    def prepare(self) -> None:
        """Get the candidate ready for its checks, or conclude with the reason why it is not."""
        try:
            with blaming(self.goal):
                self.attempts.begin(self.goal)
                refused = None if self.goal.forced else persons_fail(self.context.goals, self.goal)
                if refused:
                    self.conclude(Rejected(refused))
                    return
                built = candidate_for(self.context, self.goal, self.base)
                if not isinstance(built, Candidate):
                    self.conclude(built)
                    return
                self._record_candidate(built)
                self.examine(built)
                self._refuse_what_may_not_land()
                if self.goal.forced:
                    self.is_checked = True
                    self.checked_commit = built.commit
                    self.conclude(Passed(None))
                else:
                    self._see_whether_a_person_is_needed()
        except GatepostError as error:
            self.conclude(error)

    def _record_candidate(self, candidate: Candidate) -> None:
        context = self.context
        goal = self.goal
        if candidate == goal.candidate:
            return
        if goal.source is None or candidate.commit != goal.source.commit:
            pin(context, goal, candidate)
        key = None
        if not is_fixed(goal):
            key = build_key(context, goal, self.base)
        with context.goals.transaction():
            self._enter(Step.QUALITY, "the candidate was rebuilt", candidate=candidate)
            context.goals.record(self.goal, Built(candidate, replaces=goal.candidate), key)

    def examine(self, candidate: Candidate) -> None:
        """Take the candidate as this entry's, and analyse its diff."""
        clone = self.context.clone
        analysis = analyse_diff(clone.git, self.context.policy, candidate.base, candidate.commit)
        gate_changes = without_init_files(
            clone, candidate.base, candidate.commit, analysis.gate_changes
        )
        self.candidate = candidate
        self.analysis = replace(analysis, gate_changes=gate_changes)

    def _refuse_what_may_not_land(self) -> None:
        context = self.context
        goal = self.goal
        self._leaks = leaks_of(context, self.candidate)
        # A secret can be forced onto a local target, and never onto a remote.
        if context.target.remote or not goal.forced:
            refuse_leaks(context, goal, self._leaks)
        refuse_stray_gitlinks(context, goal, self.candidate, self.analysis)
        if POLICY_FILE in self.analysis.changed:
            self._refuse_unreadable_policy()

    def _refuse_unreadable_policy(self) -> None:
        """Refuse a policy that cannot be read: it would stop every landing, its repair included."""
        commit = self.candidate.commit
        try:
            self.context.clone.policy_at(commit, f"in {short(commit)}")
        except GatepostError as error:
            next_command = remake_command(self.goal, Step.IMPLEMENT)
            raise GatepostError("bad-config", error.problem.message, next_command) from error

    def _see_whether_a_person_is_needed(self, facts: SuiteFacts | None = None) -> None:
        context = self.context
        reviewer = context.policy.binding("reviewer")
        person_reviews = reviewer is not None and reviewer.person
        self.needs_person = bool(
            self.analysis.gate_changes
            or person_reviews
            or context.policy.land.confirm
            or observation.needs_person(context, self.goal, facts)
        )
        given = self._persons_verdict()
        if given and given.verdict.verdict == "fail":
            self.conclude(Rejected(given))
        elif self.needs_person and not context.attended:
            self._will_wait_for_person = given is None

    def _persons_verdict(self) -> Judged | None:
        context = self.context
        carry = context.policy.land.carry
        change = self.analysis.change
        return persons_verdict(context.goals, self.goal, self.candidate, change, carry=carry)

    def restart_from(self, source: Candidate, why: str) -> None:
        """Replace the goal's source commit, and send it back through the checks and the review."""
        pin(self.context, self.goal, source)
        self.context.fleet.share(self.context, self.goal, source)
        self._enter(Step.QUALITY, why, source=source)

    # The checks

    def join_batch(self, ahead: Sequence["TrainEntry"]) -> None:
        """Make this entry's commit answer for the changes that are ahead of it in its batch."""
        self._ahead_in_batch = ahead

    def leave_batch(self) -> None:
        self.batch_top = None
        self.is_checked = False

    @property
    def due(self) -> tuple[str, ...]:
        """The checks that are due for this change, or for any ahead of it in its batch."""
        entries = (*self._ahead_in_batch, self)
        changed = {path for entry in entries for path in entry.analysis.changed}
        return tuple(checks.due(self.context.policy, "land", changed))

    def check(self, check_lock: CheckLock) -> list[Checked]:
        """Run the checks. In a fleet another node does, and `check_here` finds its results."""
        in_batch = bool(self._ahead_in_batch) or self.batch_top is not self
        job = RemoteJob(self.candidate, due=self.due, in_batch=in_batch)
        self.context.fleet.delegate(self.context, self.goal, job, self.stop)
        return self.check_here(job, check_lock)

    def check_here(self, job: RemoteJob, check_lock: CheckLock) -> list[Checked]:
        # A pass that this goal's caller got under its own variables says nothing for other callers.
        goal = self.goal
        if any(entry.goal.conditions != goal.conditions for entry in self._ahead_in_batch):
            goal = replace(goal, conditions=self.context.checkouts.conditions())
        own_checks = CandidateChecks(self.context, goal, self.candidate, check_lock, self.stop)
        return own_checks.run(job.due, in_batch=job.in_batch)

    def suspects(self, results: Sequence[CheckResult], explained: Sequence[str]) -> Suspects | None:
        return suspects_of(self._checks(CheckLock()), results, explained)

    def probe(self, commit: str, suspects: Suspects, check_lock: CheckLock) -> Probed:
        """Run only some tests, on the candidate or on its base."""
        job = RemoteJob(
            self.candidate, results=suspects.results, tests=suspects.tests, commit=commit
        )
        self.context.fleet.delegate(self.context, self.goal, job, self.stop)
        return self.probe_here(job, check_lock)

    def probe_here(self, job: RemoteJob, check_lock: CheckLock) -> Probed:
        return probe(self._checks(check_lock), job.commit, Suspects(job.results, job.tests))

    def pass_checks(self, done: Sequence[Checked]) -> None:
        """Take the passes of the batch's top as this entry's, and go on to the review."""
        assert self.batch_top
        goals = self.context.goals
        self.is_checked = True
        self.checked_commit = self.batch_top.candidate.commit
        self.results = [checked.result for checked in done]
        # A goal that has moved on is dropped at the train's next look.
        with suppress(Stopped), goals.transaction():
            if self.batch_top is not self:
                for checked in done:
                    result = replace(checked.result, output="")
                    goals.record(self.goal, Checked(checked.commit, result, True, of_batch=True))
            if self.phase is Phase.BUILT:
                self._enter(Step.GOVERNANCE)
                self.phase = Phase.CHECKED
        self._observe_if_due()

    def _observe_if_due(self) -> None:
        """Go to observing, unless the facts rest on the results that the entry would land with.

        A goal that has since left the batch may have hidden a test that this one loses.
        """
        if self.is_out or self.phase not in (Phase.CHECKED, Phase.JUDGED):
            return
        has_tests = any(result.tests for result in self.results)
        if has_tests and self._observed_with != self.checked_commit:
            self.phase = Phase.OBSERVING
            self.outcome = None

    def observe(self, stack: Candidate, check_lock: CheckLock) -> SuiteFacts | None:
        """Return the facts about this goal's own tests. The checks passed on the stack's top."""
        job = RemoteJob(self.candidate, results=tuple(self.results), stack=stack)
        self.context.fleet.delegate(self.context, self.goal, job, self.stop)
        return self.observe_here(job, check_lock)

    def observe_here(self, job: RemoteJob, check_lock: CheckLock) -> SuiteFacts | None:
        return observation.observe(self._checks(check_lock), job.results, job.stack)

    def finish_observing(self, stack: Candidate, facts: SuiteFacts | None) -> None:
        if self.phase is Phase.OBSERVING and stack.commit == self.checked_commit:
            self._observed_with = stack.commit
            self.phase = Phase.CHECKED
            self._see_whether_a_person_is_needed(facts)

    def explain_failure(self, failure: CheckFailed, check_lock: CheckLock) -> GatepostError:
        """Compare the failed check with the base, and return the error that says how both went."""
        if failure.is_partial:  # so that it can be waived
            self.context.goals.record(self.goal, failure.checked)
        return self._checks(check_lock).explain_failure(
            failure.checked, self.results, failure.compared
        )

    def base_was_checked(self, failure: CheckFailed, check_lock: CheckLock) -> bool:
        return self._checks(check_lock).base_was_checked(failure.checked.result)

    def _checks(self, check_lock: CheckLock) -> CandidateChecks:
        return CandidateChecks(self.context, self.goal, self.candidate, check_lock, self.stop)

    # The review

    def review(self) -> Outcome:
        """Get an agent's or a command's verdict. A person is asked only at the train's head."""
        reviewer = self.context.policy.binding("reviewer")
        if reviewer is None or reviewer.person:
            return Passed(None)
        job = RemoteJob(self.candidate, review=True, results=tuple(self.results))
        edited = self.context.fleet.delegate(self.context, self.goal, job, self.stop)
        if edited:
            return Edited(edited)
        return self.review_here()

    def review_here(self) -> Outcome:
        reviewer = self.context.policy.binding("reviewer")
        assert reviewer
        answer = self._review(self.context).by(reviewer)
        if isinstance(answer, Edited):
            return answer
        if answer.verdict.verdict == "pass":
            return Passed(answer)
        return Rejected(answer)

    def ask_person(self) -> Judged | None:
        """Return a person's verdict. With nobody there, make the goal wait for `goal verdict`."""
        given = self._persons_verdict()
        if given:
            if given.verdict.verdict == "pass" and given.commit != self.candidate.commit:
                text = (
                    f"The person's pass of {short(given.commit)} carries to "
                    f"{short(self.candidate.commit)}: it is the same change"
                )
                self.context.goals.record(self.goal, Noted(text))
            return given
        try:
            answer = self._review(self.context.with_role("reviewer", PERSON)).by_person()
        except PersonNeeded:
            waiting = verdict_needed(self.context, self.goal, self.candidate, self.analysis)
            self.context.goals.change(self.goal, lambda goal: replace(goal, waiting=waiting))
            return None
        self.was_read_at_terminal = True
        return answer

    def _review(self, context: LandingContext) -> CandidateReview:
        return CandidateReview(
            context, self.goal, self.candidate, self.analysis, self.results, self.stop
        )

    # The record

    def statement(self, review: Judged | None, person: Judged | None) -> Landing:
        """Return what the signed statement will say."""
        context = self.context
        goal = self.goal
        evidence = Evidence(self.results, review)
        if goal.forced:
            evidence = evidence_when_forced(
                context, goal, self.candidate, self.analysis, self._leaks
            )
        landing = describe_landing(context, goal, self.candidate, self.analysis, evidence, person)
        return replace(landing, checked=self.checked_commit)

    def _enter(self, step: Step, why: str = "", **changes: object) -> None:
        """Write the changes, in a new occurrence unless the goal is in that step already."""
        goals = self.context.goals
        if self.goal.step is not step:
            self.goal = goals.change(
                self.goal,
                lambda goal: replace(steps.enter(goal, step), **changes),
                Entered(step, why),
            )
        elif changes:
            self.goal = goals.change(self.goal, lambda goal: replace(goal, **changes))


def train_attempts(context: LandingContext, number: int) -> Attempts:
    """Return the marks that count how often Gatepost died with this goal in the train."""
    return Attempts(context.clone, number, "train")
