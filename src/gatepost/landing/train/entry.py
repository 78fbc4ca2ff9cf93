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
from gatepost.landing import attest
from gatepost.landing.context import LandingContext, RemoteJob, retry_command
from gatepost.landing.goals import steps
from gatepost.landing.goals.crashes import Attempts, blaming
from gatepost.landing.goals.pins import pin
from gatepost.landing.publish.integration import delivery_of
from gatepost.landing.train.stack import Phase
from gatepost.landing.verify import run_checks
from gatepost.landing.verify.build import AlreadyThere, Conflict, anew, build, strategy_of
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.landing.verify.diff_analysis import DiffAnalysis, analyse_diff
from gatepost.landing.verify.diff_analysis.init_files import without_init_files
from gatepost.landing.verify.gitlinks import refuse_stray_gitlinks
from gatepost.landing.verify.leaks import Leak, leaks_of, refuse_leaks
from gatepost.landing.verify.review import CandidateReview, Edited, verdict_needed
from gatepost.landing.verify.verdicts import PERSON, standing_verdict
from gatepost.project import checks


class Passed(Struct, frozen=True):
    """Nothing has said no. A person's verdict may still be due."""

    judged: Judged | None


Outcome = Passed | Judged | Checked | Edited | Conflict | AlreadyThere | GatepostError


class TrainEntry:
    candidate: Candidate
    scrutiny: DiffAnalysis

    def __init__(
        self, gate: LandingContext, goal: Goal, base: str, stop: Stop | None = None
    ) -> None:
        self.gate = gate
        self.goal = goal  # as last written from here: its occurrence is the fence
        self.base = base
        self.phase = Phase.BUILT
        self.outcome: Outcome | None = None  # a bare Judged or Checked is one that failed
        self.results: list[CheckResult] = []
        self.stop = stop or Stop()
        self.needs_person = False
        self.attempts = train_attempts(gate, goal.number)
        self._leaks: list[Leak] = []
        self._is_suspect = bool(self.attempts.unfinished)
        self._will_wait = False

    @property
    def top(self) -> str | None:
        hopeful = self.outcome is None or isinstance(self.outcome, Passed)
        lands = (
            hopeful and not self._will_wait and delivery_of(self.gate, self.goal) is Delivery.PUSH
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
            or bool(self.top and self.scrutiny.gate_changes)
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
        gate = self.gate
        goal = self.goal
        git = self.gate.clone.git
        if goal.target != gate.target.name:
            message = f"{goal.id} is for {goal.target}, and the target is now {gate.target.name}."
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
            if fixed.base != self.base and delivery_of(gate, goal) is Delivery.PUSH:
                message = (
                    f"{gate.target.label} is no longer at {short(fixed.base)}, the base of "
                    f"{short(fixed.commit)}"
                )
                raise GatepostError("race", message, retry_command(goal))
            gate.fleet.obtain(gate, fixed.commit)
            return fixed
        # The same change on the same base is the same commit, so that its verdict still stands.
        earlier = gate.goals.latest(self._recipe)
        if (
            earlier
            and isinstance(earlier.fact, Built)
            and gate.fleet.obtain(gate, earlier.fact.candidate.commit)
        ):
            return earlier.fact.candidate
        if gate.fleet.spread and goal.source:
            gate.fleet.obtain(gate, goal.source.commit)
        return build(gate, goal, self.base)

    @property
    def _recipe(self) -> str:
        return digest(
            ["build", self.goal.source, self.base, strategy_of(self.goal, self.gate.policy)]
        )

    def _take(self, candidate: Candidate) -> None:
        gate = self.gate
        goal = self.goal
        if candidate != goal.candidate:
            if goal.source is None or candidate.commit != goal.source.commit:
                pin(gate, goal, candidate)
            with gate.goals.transaction():
                self._enter(Step.QUALITY, "the candidate was rebuilt", candidate=candidate)
                gate.goals.record(
                    self.goal,
                    Built(candidate, goal.candidate),
                    None if is_fixed(goal) else self._recipe,
                )
        self.examine(candidate)
        self._leaks = leaks_of(gate, candidate)
        if gate.target.remote or not goal.forced:
            refuse_leaks(gate, goal, self._leaks)
        refuse_stray_gitlinks(gate, goal, candidate, self.scrutiny)
        if POLICY_FILE in self.scrutiny.changed:
            self._require_valid_policy()
        reviewer = gate.policy.binding("reviewer")
        self.needs_person = not goal.forced and bool(
            self.scrutiny.gate_changes or (reviewer and reviewer.person)
        )
        self._will_wait = self.needs_person and not gate.attended and not self._verdict_of_person()
        if goal.forced:
            self.conclude(Passed(None))

    def _require_valid_policy(self) -> None:
        """A policy that cannot be read would stop every later landing, its own repair included."""
        try:
            self.gate.clone.policy_at(self.candidate.commit, f"in {short(self.candidate.commit)}")
        except GatepostError as error:
            raise GatepostError(
                "bad-config", error.problem.message, anew(self.goal, "implement")
            ) from error

    def examine(self, candidate: Candidate) -> None:
        gate = self.gate
        scrutiny = analyse_diff(gate.clone.git, gate.policy, candidate.base, candidate.commit)
        gate_changes = without_init_files(
            gate.clone, candidate.base, candidate.commit, scrutiny.gate_changes
        )
        self.candidate = candidate
        self.scrutiny = replace(scrutiny, gate_changes=gate_changes)

    def _verdict_of_person(self) -> Judged | None:
        return standing_verdict(self.gate.goals, self.goal, self.candidate, PERSON)

    def _enter(self, step: Step, why: str = "", **changes: object) -> None:
        """Write the changes, in a new occurrence unless the goal is in that step already."""
        entering = self.goal.step is not step
        facts: list[Fact] = [Entered(step, why)] if entering else []
        if entering or changes:
            self.goal = self.gate.goals.change(
                self.goal,
                lambda it: replace(steps.enter(it, step) if entering else it, **changes),
                *facts,
            )

    def quality(self, turns: CheckLock) -> run_checks.CandidateChecks:
        return run_checks.CandidateChecks(self.gate, self.goal, self.candidate, turns, self.stop)

    def check(self, turns: CheckLock) -> list[Checked]:
        self.gate.fleet.delegate(self.gate, self.goal, RemoteJob(self.candidate), self.stop)
        return self.check_here(turns)

    def check_here(self, turns: CheckLock) -> list[Checked]:
        return self.quality(turns).run(self.scrutiny.changed)

    def checked(self, done: list[Checked]) -> None:
        self.results = [it.result for it in done]
        if done and not done[-1].result.passed:
            self.conclude(done[-1])
        else:
            self._enter(Step.GOVERNANCE)
            self.phase = Phase.CHECKED

    def review(self) -> Outcome:
        reviewer = self.gate.policy.binding("reviewer")
        if reviewer is None or reviewer.person:
            return Passed(None)
        errand = RemoteJob(self.candidate, review=True, results=tuple(self.results))
        edited = self.gate.fleet.delegate(self.gate, self.goal, errand, self.stop)
        return Edited(edited) if edited else self.review_here()

    def review_here(self) -> Outcome:
        reviewer = self.gate.policy.binding("reviewer")
        assert reviewer
        answer = self._review(self.gate).by(reviewer)
        return (
            Passed(answer)
            if isinstance(answer, Judged) and answer.verdict.verdict == "pass"
            else answer
        )

    def ask_person(self) -> Judged | None:
        """With nobody there to ask, the goal waits for `goal verdict`."""
        try:
            answer = self._review(self.gate.with_role("reviewer", PERSON)).by(PERSON)
        except PersonNeeded:
            waiting = verdict_needed(self.gate, self.goal, self.candidate, self.scrutiny)
            self.gate.goals.change(self.goal, lambda it: replace(it, waiting=waiting))
            return None
        assert isinstance(answer, Judged)
        return answer

    def _review(self, gate: LandingContext) -> CandidateReview:
        return CandidateReview(
            gate, self.goal, self.candidate, self.scrutiny, self.results, self.stop
        )

    def restart_from(self, source: Candidate, why: str) -> None:
        """The change itself is now another, and both gates are still before it."""
        pin(self.gate, self.goal, source)
        self.gate.fleet.share(self.gate, self.goal, source)
        self._enter(Step.QUALITY, why, source=source)

    def landing(self, judged: Judged | None, person: Judged | None) -> attest.Landing:
        """What the signed statement will say."""
        policy = self.gate.policy
        candidate = self.candidate
        goal = self.goal
        reviewer = policy.binding("reviewer")
        waived = run_checks.waived(goal, candidate)
        results = self.results
        bypassed = []
        if goal.forced:
            due = checks.due(policy, "land", self.scrutiny.changed)
            last = {
                name: run_checks.last_result(self.gate, goal, name, candidate.tree) for name in due
            }
            results = [result for result in last.values() if result]
            judged = (
                standing_verdict(self.gate.goals, goal, candidate, reviewer) if reviewer else None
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
                if self.scrutiny.gate_changes
                else []
            )
            bypassed += ["the scan for secrets"] if self._leaks else []
        verdict = judged or person
        mechanisms = {result.confinement for result in results} | (
            {judged.confinement} if judged else set()
        )
        return attest.Landing(
            target=goal.target,
            base=candidate.base,
            commit=candidate.commit,
            tree=candidate.tree,
            policy=digest(policy),
            checks=tuple(map(attest.AttestedCheck.of, results)),
            verdict=verdict.verdict.verdict if verdict else "none",
            reviewer=verdict.by if verdict else "",
            approver=person.by if person and self.scrutiny.gate_changes else "",
            rewrites=candidate.rewrites,
            waived=tuple(sorted(waived)),
            bypassed=tuple(bypassed),
            forced=bool(goal.forced),
            no_reviewer=reviewer is None,
            no_checks=run_checks.lacks_checks(policy),
            confinement=mechanisms.pop() if len(mechanisms) == 1 else "none",
        )


def train_attempts(gate: LandingContext, number: int) -> Attempts:
    return Attempts(gate.clone, number, "train")


def is_fixed(goal: Goal) -> bool:
    """Whether the goal names its exact commit, so that nothing is built for it and it travels alone."""
    return bool(goal.forced) or goal.delivery is Delivery.ATTEST
