"""Running the checks on exactly the tree that a commit would hold."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from msgspec.structs import replace

from gatepost.checkouts import checkout as checkouts
from gatepost.core.agent import Agents
from gatepost.core.error import GatepostError, Problem
from gatepost.core.evidence import CheckResult
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop
from gatepost.core.terminal import Progress
from gatepost.core.text import listed, printable, short
from gatepost.project import checks
from gatepost.project.checks import Prepared
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution
from gatepost.work.checkout import WorkCheckout
from gatepost.work.guards.reflection import reflect
from gatepost.work.snapshot import Snapshot
from gatepost.work.state import drafts
from gatepost.work.state.records import Verification, Work
from gatepost.work.verify import directories


@dataclass(frozen=True)
class Verifier:
    checkout: WorkCheckout
    sandbox: Sandbox
    agents: Agents
    progress: Callable[[Progress], None]
    stop: Stop

    def verify(self, work: Work, *, staged: bool) -> Verification:
        checkout = self.checkout
        with attribution.settled(checkout, work) as (work, now):
            tree = now.index if staged else evidence.own_tree(checkout, work, now)
        self._require_verifiable(work, now, tree)
        due = self._due(work, now, tree)
        earlier = {name: self._earlier(name, tree, self._in_place, self._in_clean) for name in due}
        pending = [name for name, result in earlier.items() if not (result and result.passed)]
        surplus = directories.surplus(checkout, now, tree)
        obstacle = directories.obstacle(checkout) if pending and not (staged or surplus) else ""
        clean = bool(staged or surplus or obstacle)
        ran: dict[str, CheckResult] = {}
        if pending and clean:
            ran = self._run_clean(
                _up_to(due, pending), directories.commit_of(checkout, tree, now.head), tree, work.id
            )
        elif pending:
            ran = self._run_in_place(pending, now, tree)
        reused = {name: result for name, result in earlier.items() if result and name not in ran}
        results = tuple((reused | ran)[name] for name in due)
        again = refusals.verify_again(staged=staged)
        problem = self._change_problem(now, again, staged=staged) if ran else None
        if problem is None or clean:
            for result in ran.values():
                checkout.ledger.runs.put(result)
        failed = [] if problem else [result for result in results if not result.passed]
        inherited = self._inherited(work, results, now) if failed else ()
        verification = Verification(
            work=work.id,
            tree=tree,
            snapshot=now.digest,
            definitions=evidence.definitions(checkout.policy),
            staged=staged,
            at=time.time(),
            paths=checkout.changed(now.head, tree),
            left_out=surplus,
            mixed=work.scope.mixed,
            results=results,
            reused=tuple(reused),
            inherited=inherited,
            problem=problem
            or _failure_problem(work, failed, inherited, surplus, obstacle, again)
            or self._reflect(work, now, tree),
        )
        with checkout.ledger.database.transaction():
            outcome = verification.problem.code if verification.problem else "passed"
            checkout.ledger.note(work, "gatepost", f"checked tree {short(tree)}: {outcome}")
            return checkout.ledger.verifications.put(verification)

    def _require_verifiable(self, work: Work, now: Snapshot, tree: str) -> None:
        if now.conflicted:
            message = (
                "The index has conflicts. Resolve them and continue, which needs no "
                "verification; then verify."
            )
            raise GatepostError("conflicted", message, "git status")
        refusals.refuse(evidence.foreign_problem(self.checkout, work, now, tree))

    def _due(self, work: Work, now: Snapshot, tree: str) -> list[str]:
        """With nothing changed there is nothing to narrow the checks by, so all are due."""
        policy = self.checkout.policy
        if changed := self.checkout.changed(now.head, tree) | work.owed:
            return list(checks.due(policy, "commit", changed))
        if passed := evidence.pass_for(self.checkout, work, tree):
            return [result.name for result in passed.results]
        return [name for name, check in policy.checks.items() if "commit" in check.at]

    @cached_property
    def _in_place(self) -> str:
        return directories.conditions(self.checkout, self.sandbox, in_place=True)

    @cached_property
    def _in_clean(self) -> str:
        return directories.conditions(self.checkout, self.sandbox, in_place=False)

    def _earlier(self, name: str, tree: str, *conditions: str) -> CheckResult | None:
        """The last run of a check on a tree under any of these conditions."""
        runs = self.checkout.ledger.runs.find(
            tree=tree, definition=checks.definition(self.checkout.policy, name)
        )
        return next((replace(run, name=name) for run in runs if run.conditions in conditions), None)

    def _run_in_place(
        self, names: Sequence[str], now: Snapshot, tree: str
    ) -> dict[str, CheckResult]:
        with directories.in_place(self.checkout, now, self.sandbox) as prepared:
            return {name: self._check(name, tree, prepared, self._in_place) for name in names}

    def _run_clean(
        self, names: Sequence[str], commit: str, tree: str, work: str = ""
    ) -> dict[str, CheckResult]:
        self.progress(Progress("clean checkout", "preparing"))
        results = {}
        spoilt = set[str]()
        with directories.clean(self.checkout, commit, self.sandbox, self.stop, work) as prepared:
            ours = checkouts.Checkout(self.checkout.clone, prepared.path, self.sandbox)
            for name in names:
                result = self._check(name, tree, prepared, self._in_clean)
                spoilt.update(map(printable, ours.altered(commit)))
                results[name] = replace(result, altered=tuple(sorted(spoilt)))
        return results

    def _check(self, name: str, tree: str, prepared: Prepared, conditions: str) -> CheckResult:
        self.progress(Progress(name, "running"))
        return replace(
            checks.run_check(self.checkout.policy, name, tree, prepared, self.stop),
            conditions=conditions,
        )

    def _change_problem(self, before: Snapshot, again: str, *, staged: bool) -> Problem | None:
        after = self.checkout.snapshots.take()
        changed = self.checkout.changed(before.index, after.index) if staged else frozenset()
        if not staged:
            changed |= self.checkout.changed(before.tree, after.tree)
        if not changed:
            return None
        message = (
            f"The tree changed while the checks ran, so it is not verified: {refusals.paths(changed)}. "
            "If a check leaves such files behind, have git ignore them."
        )
        return Problem("tree-changed", message, again)

    def _inherited(
        self, work: Work, results: Sequence[CheckResult], now: Snapshot
    ) -> tuple[str, ...]:
        """The checks that fail in the same way, under the same conditions, on the commit that the work started from."""
        failed = [result for result in results if not result.passed]
        if not failed or not (commit := work.baseline.head):
            return ()
        due = [result.name for result in results]
        tree = self.checkout.snapshots.tree_of(commit)
        theirs = {
            result.name: earlier
            for result in failed
            if (earlier := self._earlier(result.name, tree, result.conditions, self._in_clean))
        }
        inherited: list[str] = []
        # the verdict on the work does not depend on the baseline's set-up
        with suppress(GatepostError):
            if unknown := [result.name for result in failed if result.name not in theirs]:
                self.progress(Progress("baseline", "trying", listed(unknown)))
                for name, result in self._run_clean(_up_to(due, unknown), commit, tree).items():
                    theirs[name] = self.checkout.ledger.runs.put(result)
            alike = [
                result for result in failed if _outcome(theirs[result.name]) == _outcome(result)
            ]
            doubtful = [result for result in alike if not _comparable(result, theirs[result.name])]
            inherited += (result.name for result in alike if result not in doubtful)
            inherited += self._reproduced(work, doubtful, due, now)
        return tuple(name for name in due if name in inherited)

    def _reproduced(
        self, work: Work, failed: Sequence[CheckResult], due: Sequence[str], now: Snapshot
    ) -> list[str]:
        """Those failures in the person's checkout that a clean one shows too.

        Any other check may have failed on the baseline only for want of the person's ignored files.
        """
        if not failed:
            return []
        tree = failed[0].tree
        commit = directories.commit_of(self.checkout, tree, now.head)
        clean = self._run_clean(
            _up_to(due, [result.name for result in failed]), commit, tree, work.id
        )
        return [result.name for result in failed if _comparable(result, clean[result.name])]

    def _reflect(self, work: Work, now: Snapshot, tree: str) -> Problem | None:
        checkout = self.checkout
        if evidence.pass_for(checkout, work, tree):
            return None
        purpose = f"{work.title}\n\n{drafts.text_of(work)}".strip()
        return reflect(
            checkout.snapshots,
            checkout.policy,
            self.agents,
            purpose=purpose,
            base=now.head,
            tree=tree,
            stop=self.stop,
        )


def _outcome(result: CheckResult) -> object:
    return result.exit_code, result.ending, result.altered


def _comparable(first: CheckResult, second: CheckResult) -> bool:
    """Whether two runs had the same conditions, or else ended alike and said the same but for paths and numbers."""
    if first.conditions == second.conditions:
        return True
    return _outcome(first) == _outcome(second) and _words(first) == _words(second)


def _words(result: CheckResult) -> set[str]:
    return {word for word in result.output.split() if word.strip(":,.'\"").isidentifier()}


def _up_to(due: Sequence[str], wanted: Collection[str]) -> Sequence[str]:
    """The wanted checks and those before them, since in a clean checkout one may need what an earlier one builds."""
    return due[: max(map(due.index, wanted)) + 1]


def _failure_problem(
    work: Work,
    failed: Sequence[CheckResult],
    inherited: Sequence[str],
    surplus: Collection[str],
    obstacle: str,
    again: str,
) -> Problem | None:
    if not failed:
        return None
    message = f"Not verified: {listed(result.name for result in failed)} failed."
    if inherited:
        message += (
            f" On the baseline ({short(work.baseline.head or '')}), without this work, {listed(inherited)} failed too."
            " The person can let a commit through all the same (tool: work_waive)."
        )
    if surplus:
        message += (
            f" The checks ran in a clean checkout, without the changes to {refusals.paths(surplus)}, which the commit"
            " would not hold, and with only the ignored files that `[workspace] setup` or .worktreeinclude provide."
        )
    if obstacle:
        message += (
            f" The checks ran in a clean checkout, since {obstacle}, with only the ignored files that"
            " `[workspace] setup` or .worktreeinclude provide."
        )
    return Problem("checks-failed", message, again)
