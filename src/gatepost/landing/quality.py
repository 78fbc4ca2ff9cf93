"""Quality: Gatepost itself runs the checks, in a clean checkout of the exact candidate."""

from collections.abc import Collection
from contextlib import ExitStack

from msgspec.structs import replace

from gatepost import checks, live_output
from gatepost.checkouts.checkout import Checkout
from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.core.error import Exit, GatepostError
from gatepost.core.evidence import CheckResult
from gatepost.core.goal import Candidate, Goal
from gatepost.core.history import Checked
from gatepost.core.stop import Stop
from gatepost.core.text import short
from gatepost.landing.gate import Gate, retry_command
from gatepost.landing.story import how_it_failed
from gatepost.landing.turns import Turns


def lacks_checks(policy: Policy) -> bool:
    return not any("land" in check.at for check in policy.checks.values())


def require_checks(policy: Policy) -> None:
    if lacks_checks(policy) and not policy.land.unchecked:
        message = (
            "No check is defined for landing. Add one to [checks] on the target, or set `[land] unchecked = true`."
        )
        raise GatepostError("no-checks", message, "gatepost init --check 'YOUR TEST COMMAND'", Exit.USAGE)


def waived(goal: Goal, candidate: Candidate) -> set[str]:
    return {waiver.check for waiver in goal.waivers if waiver.commit == candidate.commit}


def _subject(policy: Policy, name: str, tree: str) -> str:
    return digest(["check", name, checks.definition(policy, name), tree])


def last_result(gate: Gate, name: str, tree: str) -> CheckResult | None:
    entry = gate.goals.latest(_subject(gate.policy, name, tree))
    return entry.fact.result if entry and isinstance(entry.fact, Checked) else None


class Quality:
    """The checks of one commit, for one occurrence of a goal."""

    def __init__(self, gate: Gate, goal: Goal, candidate: Candidate, turns: Turns, stop: Stop) -> None:
        self.gate, self.goal, self.candidate, self.turns, self.stop = gate, goal, candidate, turns, stop

    def run(self, changed: Collection[str]) -> list[Checked]:
        """Each check that is due, up to the first that fails."""
        require_checks(self.gate.policy)
        skipped = waived(self.goal, self.candidate)
        return self._run([name for name in checks.due(self.gate.policy, "land", changed) if name not in skipped])

    def finding(self, failed: Checked) -> GatepostError:
        """The error for a failed check, once the base has been tried too."""
        gate, goal, result = self.gate, self.goal, failed.result
        base = Candidate(self.candidate.base, self.candidate.base, gate.clone.git.tree_of(self.candidate.base))
        waive = f"gatepost goal waive {goal.id} {result.name} --reason '...'"
        way_on = f"gatepost goal show {goal.id}" if goal.branch else f"gatepost goal move {goal.id} implement"
        try:
            (on_base,) = Quality(gate, goal, base, self.turns, self.stop)._run([result.name])
            compared = "It passes on the base" if on_base.result.passed else "It fails on the base too"
            way_on = way_on if on_base.result.passed else waive
        except GatepostError as error:
            compared = f"It could not be tried ({error.code}) on the base"
        message = f"The check `{result.name}` {how_it_failed(result)}. {compared}, {short(base.commit)}"
        if failed.crowded:
            message += "\nOther checks ran beside it. If they share a port or a database, mark it `exclusive = true`."
            way_on = retry_command(goal)
        return GatepostError("check-failed", message, way_on)

    def _run(self, names: list[str]) -> list[Checked]:
        gate, candidate = self.gate, self.candidate
        done: list[Checked] = []
        with ExitStack() as stack:
            prepared = None
            for name in names:
                if (checked := self._known(name)) is None:
                    gate.require_budget(self.goal)
                    if prepared is None:
                        checkout = stack.enter_context(gate.checkouts.borrow("check"))
                        prepared = gate.checkouts.prepare(
                            checkout, candidate.commit, gate.policy, self.stop, candidate.base
                        )
                    checked = self._check(name, checkout, prepared)
                done.append(checked)
                if not checked.result.passed:
                    break
        return done

    def _known(self, name: str) -> Checked | None:
        """A pass stands for the same tree and definition. A failure stands until someone decides to try again."""
        goal, goals = self.goal, self.gate.goals
        entry = goals.latest(_subject(self.gate.policy, name, self.candidate.tree))
        if entry is None or not isinstance(entry.fact, Checked):
            return None
        ours = entry.goal == goal.number
        if not (entry.fact.result.passed or (ours and entry.occurrence == goal.occurrence)):
            return None
        if ours and entry.fact.commit == self.candidate.commit:
            return entry.fact
        reused = replace(entry.fact, commit=self.candidate.commit, reused=True, of_base=self._is_base)
        goals.record(goal, reused)
        return reused

    @property
    def _is_base(self) -> bool:
        return self.candidate.commit == self.candidate.base

    def _check(self, name: str, checkout: Checkout, prepared: checks.Prepared) -> Checked:
        policy, candidate = self.gate.policy, self.candidate
        with (
            self.turns.take(alone=policy.checks[name].exclusive) as crowded,
            live_output.kept(self.gate.clone.state, self.goal.id, name) as on_lines,
        ):
            result = checks.run_check(policy, name, candidate.tree, prepared, self.stop, on_lines)
        result = replace(result, altered=checkout.altered(candidate.commit))
        checked = Checked(candidate.commit, result, of_base=self._is_base, crowded=crowded[0])
        self.gate.goals.record(self.goal, checked, _subject(policy, name, candidate.tree))
        return checked
