"""Quality: Gatepost itself runs the checks, in a clean checkout of the exact candidate."""

from collections.abc import Collection, Sequence
from contextlib import ExitStack, suppress
from functools import cached_property

from msgspec.structs import replace

from gatepost.checkouts.checkout import Checkout
from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.goals.history import Checked, HistoryEntry
from gatepost.core.stop import Stop
from gatepost.core.text import short
from gatepost.landing.context import LandingContext, retry_command
from gatepost.landing.goals.history_text import how_it_failed
from gatepost.landing.verify.check_lock import CheckLock
from gatepost.project import checks
from gatepost.system import live_output


def waived(goal: Goal, candidate: Candidate) -> set[str]:
    return {waiver.check for waiver in goal.waivers if waiver.commit == candidate.commit}


def _subject(policy: Policy, name: str, tree: str, conditions: str) -> str:
    return digest(["check", name, checks.definition(policy, name), tree, conditions])


def _runs_for(context: LandingContext, goal: Goal, name: str, tree: str) -> list[HistoryEntry]:
    """The goal's own record of one check on one tree, oldest first."""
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
        done = self._run(
            [
                name
                for name in checks.due(self.context.policy, "land", changed)
                if name not in skipped
            ]
        )
        if self.context.fleet.spread and done and not done[-1].result.passed:
            # The leader may be another node, which could not try the base under this one's conditions.
            with suppress(GatepostError):
                self._on_base([checked.result for checked in done])
        return done

    def finding(self, failed: Checked, results: Sequence[CheckResult]) -> GatepostError:
        """The error for a failed check, which is the last of `results`, once the base has been tried too."""
        goal = self.goal
        result = failed.result
        next_command = (
            f"gatepost goal show {goal.id}"
            if goal.branch
            else f"gatepost goal move {goal.id} implement"
        )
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
                next_command = f"gatepost goal waive {goal.id} {result.name} --reason '...'"
        message = (
            f"The check `{result.name}` {how_it_failed(result)}. {compared}, "
            f"{short(self.candidate.base)}"
        )
        if failed.crowded:
            message += (
                "\nOther checks ran beside it. If they share a port or a database, mark it "
                "`exclusive = true`."
            )
            next_command = retry_command(goal)
        return GatepostError(ErrorCode.CHECK_FAILED, message, next_command)

    def _on_base(self, results: Sequence[CheckResult]) -> CheckResult | None:
        """The base's result for the last of `results`: under the same conditions, and after the same checks."""
        *before, failed = results
        commit = self.candidate.base
        candidate = Candidate(commit, commit, self.context.clone.git.tree_of(commit))
        base = CandidateChecks(self.context, self.goal, candidate, self.check_lock, self.stop)
        if entry := base._standing(failed.name, failed.conditions):
            return base._reuse(entry).result
        if failed.conditions != base._conditions:
            return None
        last = base._run([*(result.name for result in before if result.left_files), failed.name])[
            -1
        ].result
        return last if last.name == failed.name else None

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
        """The results that spare a run. A check that left files runs again before a later one, which may use them."""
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
        """The goal's result from elsewhere: from whoever handed it in, or in a fleet from the node that checked it."""
        runs = _runs_for(self.context, self.goal, name, self.candidate.tree)
        if self._is_base or not runs or not self._stands(runs[-1]):
            return None
        return (
            runs[-1]
            if self.context.fleet.spread
            or _checked(runs[-1]).result.conditions == self.goal.conditions
            else None
        )

    def _standing(self, name: str, conditions: str) -> HistoryEntry | None:
        """Any goal's last result for the same tree, definition and conditions."""
        entry = self.context.goals.latest(
            _subject(self.context.policy, name, self.candidate.tree, conditions)
        )
        return entry if entry and self._stands(entry) else None

    def _stands(self, entry: HistoryEntry) -> bool:
        """A pass stands for good. A failure stands for its own goal, until someone decides to try again."""
        return _checked(entry).result.passed or (entry.goal, entry.occurrence) == (
            self.goal.number,
            self.goal.occurrence,
        )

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
            self.check_lock.take(alone=policy.checks[name].exclusive) as crowded,
            live_output.kept(self.context.clone.state, self.goal.id, name) as on_lines,
        ):
            result = checks.run_check(policy, name, candidate.tree, prepared, self.stop, on_lines)
        result = replace(
            result,
            altered=checkout.altered(candidate.commit),
            conditions=self._conditions,
            left_files=is_followed and checkout.untracked_stamps() != before,
        )
        checked = Checked(candidate.commit, result, of_base=self._is_base, crowded=crowded[0])
        self.context.goals.record(
            self.goal, checked, _subject(policy, name, candidate.tree, self._conditions)
        )
        return checked
