"""Running the checks in a clean checkout of the exact candidate, or reusing a result that stands."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property

from msgspec.structs import replace

from gatepost.checkouts.checkout import Checkout
from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.core.error import ErrorCode, GatepostError, SharedFailure
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.goals.history import Checked, HistoryEntry
from gatepost.core.stop import Stop
from gatepost.core.text import short
from gatepost.landing.context import LandingContext, after_refusal_command, retry_command
from gatepost.landing.goals.history_text import how_it_failed
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.project import checks
from gatepost.system import live_output


def waived(goal: Goal, candidate: Candidate) -> set[str]:
    """Return the names of the checks that an operator has waived for this very commit."""
    return {waiver.check for waiver in goal.waivers if waiver.commit == candidate.commit}


def _subject(policy: Policy, name: str, tree: str, conditions: str) -> str:
    """Return the key under which the ledger remembers a check's result."""
    return digest(["check", name, checks.definition(policy, name), tree, conditions])


def _runs_for(context: LandingContext, goal: Goal, name: str, tree: str) -> list[HistoryEntry]:
    """Return the goal's own record of one check on one tree, oldest first."""
    wanted = name, tree, checks.definition(context.policy, name)
    return [
        entry
        for entry in context.goals.history(goal.number)
        if isinstance(entry.fact, Checked)
        and (entry.fact.result.name, entry.fact.result.tree, entry.fact.result.definition) == wanted
    ]


def _checked(entry: HistoryEntry) -> Checked:
    assert isinstance(entry.fact, Checked)
    return entry.fact


def last_result(context: LandingContext, goal: Goal, name: str, tree: str) -> CheckResult | None:
    runs = _runs_for(context, goal, name, tree)
    return _checked(runs[-1]).result if runs else None


class CandidateChecks:
    """The checks of one commit, for one occurrence of a goal."""

    def __init__(
        self,
        context: LandingContext,
        goal: Goal,
        candidate: Candidate,
        check_lock: CheckLock,
        stop: Stop,
    ) -> None:
        self.context = context
        self.goal = goal
        self.candidate = candidate
        self.check_lock = check_lock
        self.stop = stop

    @cached_property
    def _conditions(self) -> str:
        return self.context.checkouts.conditions()

    def run(self, changed: Collection[str]) -> list[Checked]:
        """Run each check that is due, up to the first that fails."""
        self.context.require_checks()
        skipped = waived(self.goal, self.candidate)
        due = checks.due(self.context.policy, "land", changed)
        done = self._run([name for name in due if name not in skipped])
        if self.context.fleet.spread and done and not done[-1].result.passed:
            # The leader may be another node, which could not try the base under these conditions.
            with suppress(GatepostError):
                self._on_base([checked.result for checked in done])
        return done

    def explain_failure(self, failed: Checked, results: Sequence[CheckResult]) -> GatepostError:
        """Try a failed check, the last of `results`, on the base, and return the goal's error."""
        goal = self.goal
        result = failed.result
        next_command = after_refusal_command(goal)
        kind = GatepostError
        try:
            on_base = self._on_base(results)
        except GatepostError as error:
            compared = f"It could not be tried ({error.code}) on the base"
        else:
            if on_base is None:
                compared = "It could not be tried under the same conditions on the base"
            elif on_base.passed:
                compared = "It passes on the base"
            else:
                compared = "It fails on the base too"
                kind = SharedFailure
                next_command = f"gatepost goal waive {goal.id} {result.name} --reason '...'"
        base = short(self.candidate.base)
        message = f"The check `{result.name}` {how_it_failed(result)}. {compared}, {base}"
        if failed.crowded:
            message += (
                "\nOther checks ran beside it. If they share a port or a database, mark it "
                "`exclusive = true`."
            )
            next_command = retry_command(goal)
        return kind(ErrorCode.CHECK_FAILED, message, next_command)

    def _on_base(self, results: Sequence[CheckResult]) -> CheckResult | None:
        """Return the base's result for the last of `results`.

        It is observed under the same conditions and after the same checks, or not at all.
        """
        *before, failed = results
        commit = self.candidate.base
        candidate = Candidate(commit, commit, self.context.clone.git.tree_of(commit))
        base = CandidateChecks(self.context, self.goal, candidate, self.check_lock, self.stop)
        standing = base._standing(failed.name, failed.conditions)
        if standing:
            return base._reuse(standing).result
        if failed.conditions != base._conditions:
            return None
        prerequisites = [result.name for result in before if result.left_files]
        last = base._run([*prerequisites, failed.name])[-1].result
        if last.name != failed.name:  # a prerequisite failed
            return None
        return last

    def _run(self, names: list[str]) -> list[Checked]:
        context = self.context
        candidate = self.candidate
        reusable = self._reusable(names)
        done: list[Checked] = []
        with ExitStack() as stack:
            prepared = None
            for name in names:
                if name in reusable:
                    checked = self._reuse(reusable[name])
                else:
                    context.require_budget(self.goal)
                    if prepared is None:
                        checkout = stack.enter_context(context.checkouts.borrow("check"))
                        prepared = context.checkouts.prepare(
                            checkout, candidate.commit, context.policy, self.stop, candidate.base
                        )
                    checked = self._check(name, checkout, prepared)
                done.append(checked)
                if not checked.result.passed:
                    break
        return done

    def _reusable(self, names: list[str]) -> dict[str, HistoryEntry]:
        """Return the recorded results that spare a run, by the check's name.

        A check that left files runs again before a later one, which may use them.
        """
        found: dict[str, HistoryEntry] = {}
        for name in names:
            entry = self._own(name) or self._standing(name, self._conditions)
            if entry is None:
                found = {
                    key: kept for key, kept in found.items() if not _checked(kept).result.left_files
                }
                continue
            found[name] = entry
            if not _checked(entry).result.passed:
                break
        return found

    def _own(self, name: str) -> HistoryEntry | None:
        """Return the goal's result from its caller, or in a fleet from the node that checked it."""
        runs = _runs_for(self.context, self.goal, name, self.candidate.tree)
        if self._is_base or not runs or not self._stands(runs[-1]):
            return None
        by_its_caller = _checked(runs[-1]).result.conditions == self.goal.conditions
        if by_its_caller or self.context.fleet.spread:
            return runs[-1]
        return None

    def _standing(self, name: str, conditions: str) -> HistoryEntry | None:
        """Return any goal's last result for the same tree, definition and conditions."""
        key = _subject(self.context.policy, name, self.candidate.tree, conditions)
        entry = self.context.goals.latest(key)
        if entry and self._stands(entry):
            return entry
        return None

    def _stands(self, entry: HistoryEntry) -> bool:
        """Return whether a result still counts. A pass always does, and a failure until a retry."""
        if _checked(entry).result.passed:
            return True
        return entry.goal == self.goal.number and entry.occurrence == self.goal.occurrence

    def _reuse(self, entry: HistoryEntry) -> Checked:
        checked = _checked(entry)
        candidate = self.candidate
        if entry.goal == self.goal.number and checked.commit == candidate.commit:
            return checked
        reused = replace(checked, commit=candidate.commit, reused=True, of_base=self._is_base)
        self.context.goals.record(self.goal, reused)
        return reused

    @property
    def _is_base(self) -> bool:
        return self.candidate.commit == self.candidate.base

    def _check(self, name: str, checkout: Checkout, prepared: checks.Prepared) -> Checked:
        policy = self.context.policy
        candidate = self.candidate
        is_followed = name != list(policy.checks)[-1]
        before = checkout.untracked_stamps() if is_followed else None
        with (
            self.check_lock.take(alone=policy.checks[name].exclusive) as run,
            live_output.kept(self.context.clone.state, self.goal.id, name) as on_lines,
        ):
            result = checks.run_check(policy, name, candidate.tree, prepared, self.stop, on_lines)
        result = replace(
            result,
            altered=checkout.altered(candidate.commit),
            conditions=self._conditions,
            left_files=is_followed and checkout.untracked_stamps() != before,
        )
        checked = Checked(candidate.commit, result, of_base=self._is_base, crowded=run.crowded)
        self.context.goals.record(
            self.goal, checked, _subject(policy, name, candidate.tree, self._conditions)
        )
        return checked
