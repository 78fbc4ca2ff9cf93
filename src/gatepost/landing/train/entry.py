"""One goal in the train, on one exact base: its candidate, and what the gates made of it."""

from msgspec import Struct
from msgspec.structs import replace

from gatepost.config import POLICY_FILE
from gatepost.core.agent import PersonNeeded
from gatepost.core.digest import digest
from gatepost.core.error import GatepostError
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import Candidate, Delivery, Goal, Step
from gatepost.core.goals.history import Built, Checked, Entered, Fact, Judged
from gatepost.core.stop import Stop
from gatepost.core.text import short
from gatepost.landing.attest.statement import AttestedCheck, Landing
from gatepost.landing.context import LandingContext, RemoteJob, retry_command
from gatepost.landing.goals import steps
from gatepost.landing.goals.crashes import Attempts, blaming
from gatepost.landing.goals.pins import pin
from gatepost.landing.goals.verdicts import PERSON, standing_verdict
from gatepost.landing.leaks import Leak, leaks_of, refuse_leaks
from gatepost.landing.publish.integration import delivery_of
from gatepost.landing.train.stack import Phase
from gatepost.landing.verify import run_checks
from gatepost.landing.verify.build import AlreadyThere, Conflict, anew, build, strategy_of
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.landing.verify.diff_analysis import DiffAnalysis, analyse_diff
from gatepost.landing.verify.diff_analysis.init_files import without_init_files
from gatepost.landing.verify.gitlinks import refuse_stray_gitlinks
from gatepost.landing.verify.review import CandidateReview, Edited, verdict_needed
from gatepost.project import checks


class Passed(Struct, frozen=True):
    """Nothing has said no. A person's verdict may still be due."""

    judged: Judged | None


Outcome = Passed | Judged | Checked | Edited | Conflict | AlreadyThere | GatepostError


class TrainEntry:
    candidate: Candidate
    analysis: DiffAnalysis

    def __init__(
        self, context: LandingContext, goal: Goal, base: str, stop: Stop | None = None
    ) -> None:
        self.context = context
        self.goal = goal  # as last written from here: its occurrence is the fence
        self.base = base
        self.phase = Phase.BUILT
        self.outcome: Outcome | None = None  # a bare Judged or Checked is one that failed
        self.results: list[CheckResult] = []
        self.stop = stop or Stop()
        self.needs_person = False
        self.attempts = train_attempts(context, goal.number)
        self._leaks: list[Leak] = []
        self._is_suspect = bool(self.attempts.unfinished)
        self._will_wait = False

    @property
    def top(self) -> str | None:
        hopeful = self.outcome is None or isinstance(self.outcome, Passed)
        lands = (
            hopeful
            and not self._will_wait
            and delivery_of(self.context, self.goal) is Delivery.PUSH
        )
        return self.candidate.commit if lands else None

    @property
    def is_barrier(self) -> bool:
        """Nothing is built behind a car that would change the policy, may crash Gatepost, or has no commit yet."""
        resolving = isinstance(self.outcome, Conflict) and self.phase is Phase.LEAVING
        return (
            is_fixed(self.goal)
            or self._is_suspect
            or resolving
            or bool(self.top and self.analysis.gate_changes)
        )

    @property
    def publishing(self) -> bool:
        return self.phase is Phase.LEAVING and isinstance(self.outcome, Passed)

    @property
    def failed_output(self) -> str:
        return "".join(result.output for result in self.results if not result.passed)

    def conclude(self, outcome: Outcome) -> None:
        self.phase = Phase.JUDGED
        self.outcome = outcome

    def board(self) -> None:
        try:
            with blaming(self.goal):
                self.attempts.begin(self.goal)
                built = self._build()
                if isinstance(built, Candidate):
                    self._take(built)
                else:
                    self.conclude(built)
        except GatepostError as error:
            self.conclude(error)

    def _build(self) -> Candidate | Conflict | AlreadyThere:
        context = self.context
        goal = self.goal
        git = self.context.clone.git
        if goal.target != context.target.name:
            message = (
                f"{goal.id} is for {goal.target}, and the target is now {context.target.name}."
            )
            raise GatepostError("inputs-changed", message, f"gatepost goal cancel {goal.id}")
        if (
            steps.has_landed(goal)
            and goal.result
            and git.is_ancestor(goal.result.commit, self.base)
        ):
            return AlreadyThere()
        if is_fixed(goal):
            fixed = goal.candidate if goal.forced else goal.source
            assert fixed
            if fixed.base != self.base and delivery_of(context, goal) is Delivery.PUSH:
                message = (
                    f"{context.target.label} is no longer at {short(fixed.base)}, the base of "
                    f"{short(fixed.commit)}"
                )
                raise GatepostError("race", message, retry_command(goal))
            context.fleet.obtain(context, fixed.commit)
            return fixed
        # The same change on the same base is the same commit, so that its verdict still stands.
        earlier = context.goals.latest(self._recipe)
        if (
            earlier
            and isinstance(earlier.fact, Built)
            and context.fleet.obtain(context, earlier.fact.candidate.commit)
        ):
            return earlier.fact.candidate
        if context.fleet.spread and goal.source:
            context.fleet.obtain(context, goal.source.commit)
        return build(context, goal, self.base)

    @property
    def _recipe(self) -> str:
        return digest(
            ["build", self.goal.source, self.base, strategy_of(self.goal, self.context.policy)]
        )

    def _take(self, candidate: Candidate) -> None:
        context = self.context
        goal = self.goal
        if candidate != goal.candidate:
            if goal.source is None or candidate.commit != goal.source.commit:
                pin(context, goal, candidate)
            with context.goals.transaction():
                self._enter(Step.QUALITY, "the candidate was rebuilt", candidate=candidate)
                context.goals.record(
                    self.goal,
                    Built(candidate, goal.candidate),
                    None if is_fixed(goal) else self._recipe,
                )
        self.examine(candidate)
        self._leaks = leaks_of(context, candidate)
        if context.target.remote or not goal.forced:
            refuse_leaks(context, goal, self._leaks)
        refuse_stray_gitlinks(context, goal, candidate, self.analysis)
        if POLICY_FILE in self.analysis.changed:
            self._require_valid_policy()
        reviewer = context.policy.binding("reviewer")
        self.needs_person = not goal.forced and bool(
            self.analysis.gate_changes or (reviewer and reviewer.person)
        )
        self._will_wait = (
            self.needs_person and not context.attended and not self._verdict_of_person()
        )
        if goal.forced:
            self.conclude(Passed(None))

    def _require_valid_policy(self) -> None:
        """A policy that cannot be read would stop every later landing, its own repair included."""
        try:
            self.context.clone.policy_at(
                self.candidate.commit, f"in {short(self.candidate.commit)}"
            )
        except GatepostError as error:
            raise GatepostError(
                "bad-config", error.problem.message, anew(self.goal, "implement")
            ) from error

    def examine(self, candidate: Candidate) -> None:
        context = self.context
        analysis = analyse_diff(context.clone.git, context.policy, candidate.base, candidate.commit)
        gate_changes = without_init_files(
            context.clone, candidate.base, candidate.commit, analysis.gate_changes
        )
        self.candidate = candidate
        self.analysis = replace(analysis, gate_changes=gate_changes)

    def _verdict_of_person(self) -> Judged | None:
        return standing_verdict(self.context.goals, self.goal, self.candidate, PERSON)

    def _enter(self, step: Step, why: str = "", **changes: object) -> None:
        """Write the changes, in a new occurrence unless the goal is in that step already."""
        entering = self.goal.step is not step
        facts: list[Fact] = [Entered(step, why)] if entering else []
        if entering or changes:
            self.goal = self.context.goals.change(
                self.goal,
                lambda it: replace(steps.enter(it, step) if entering else it, **changes),
                *facts,
            )

    def quality(self, check_lock: CheckLock) -> run_checks.CandidateChecks:
        return run_checks.CandidateChecks(
            self.context, self.goal, self.candidate, check_lock, self.stop
        )

    def check(self, check_lock: CheckLock) -> list[Checked]:
        self.context.fleet.delegate(self.context, self.goal, RemoteJob(self.candidate), self.stop)
        return self.check_here(check_lock)

    def check_here(self, check_lock: CheckLock) -> list[Checked]:
        return self.quality(check_lock).run(self.analysis.changed)

    def checked(self, done: list[Checked]) -> None:
        self.results = [it.result for it in done]
        if done and not done[-1].result.passed:
            self.conclude(done[-1])
        else:
            self._enter(Step.GOVERNANCE)
            self.phase = Phase.CHECKED

    def review(self) -> Outcome:
        reviewer = self.context.policy.binding("reviewer")
        if reviewer is None or reviewer.person:
            return Passed(None)
        errand = RemoteJob(self.candidate, review=True, results=tuple(self.results))
        edited = self.context.fleet.delegate(self.context, self.goal, errand, self.stop)
        return Edited(edited) if edited else self.review_here()

    def review_here(self) -> Outcome:
        reviewer = self.context.policy.binding("reviewer")
        assert reviewer
        answer = self._review(self.context).by(reviewer)
        return (
            Passed(answer)
            if isinstance(answer, Judged) and answer.verdict.verdict == "pass"
            else answer
        )

    def ask_person(self) -> Judged | None:
        """With nobody there to ask, the goal waits for `goal verdict`."""
        try:
            answer = self._review(self.context.with_role("reviewer", PERSON)).by(PERSON)
        except PersonNeeded:
            waiting = verdict_needed(self.context, self.goal, self.candidate, self.analysis)
            self.context.goals.change(self.goal, lambda it: replace(it, waiting=waiting))
            return None
        assert isinstance(answer, Judged)
        return answer

    def _review(self, context: LandingContext) -> CandidateReview:
        return CandidateReview(
            context, self.goal, self.candidate, self.analysis, self.results, self.stop
        )

    def restart_from(self, source: Candidate, why: str) -> None:
        """The change itself is now another, and both gates are still before it."""
        pin(self.context, self.goal, source)
        self.context.fleet.share(self.context, self.goal, source)
        self._enter(Step.QUALITY, why, source=source)

    def landing(self, judged: Judged | None, person: Judged | None) -> Landing:
        """What the signed statement will say."""
        policy = self.context.policy
        candidate = self.candidate
        goal = self.goal
        reviewer = policy.binding("reviewer")
        waived = run_checks.waived(goal, candidate)
        results = self.results
        bypassed = []
        if goal.forced:
            due = checks.due(policy, "land", self.analysis.changed)
            last = {
                name: run_checks.last_result(self.context, goal, name, candidate.tree)
                for name in due
            }
            results = [result for result in last.values() if result]
            judged = (
                standing_verdict(self.context.goals, goal, candidate, reviewer)
                if reviewer
                else None
            )
            bypassed = [
                f"check {name}"
                for name, it in last.items()
                if not (it and it.passed) and name not in waived
            ]
            bypassed += (
                ["review"] if reviewer and not (judged and judged.verdict.verdict == "pass") else []
            )
            bypassed += (
                ["a person's verdict on a change to the gates"]
                if self.analysis.gate_changes
                else []
            )
            bypassed += ["the scan for secrets"] if self._leaks else []
        verdict = judged or person
        mechanisms = {result.confinement for result in results} | (
            {judged.confinement} if judged else set()
        )
        return Landing(
            target=goal.target,
            base=candidate.base,
            commit=candidate.commit,
            tree=candidate.tree,
            policy=digest(policy),
            checks=tuple(map(AttestedCheck.of, results)),
            verdict=verdict.verdict.verdict if verdict else "none",
            reviewer=verdict.by if verdict else "",
            approver=person.by if person and self.analysis.gate_changes else "",
            rewrites=candidate.rewrites,
            waived=tuple(sorted(waived)),
            bypassed=tuple(bypassed),
            forced=bool(goal.forced),
            no_reviewer=reviewer is None,
            no_checks=self.context.lacks_checks,
            confinement=mechanisms.pop() if len(mechanisms) == 1 else "none",
        )


def train_attempts(context: LandingContext, number: int) -> Attempts:
    return Attempts(context.clone, number, "train")


def is_fixed(goal: Goal) -> bool:
    """Whether the goal names its exact commit, so that nothing is built for it and it travels alone."""
    return bool(goal.forced) or goal.delivery is Delivery.ATTEST
