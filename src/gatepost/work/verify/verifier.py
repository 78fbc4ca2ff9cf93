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
from gatepost.runners.running import run_check
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution
from gatepost.work.checkout import WorkCheckout
from gatepost.work.guards.reflection import reflect
from gatepost.work.snapshot import Snapshot
from gatepost.work.state import drafts
from gatepost.work.state.records import Verification, Work
from gatepost.work.verify import directories

_MAY_BE_WAIVED = (
    "If that is not this change's doing, the person can let the commit through (tool: work_waive)."
)


@dataclass(frozen=True)
class Verifier:
    """Runs a work's checks in one checkout, and records what they showed."""

    checkout: WorkCheckout
    sandbox: Sandbox
    agents: Agents
    progress: Callable[[Progress], None]
    stop: Stop

    def verify(self, work: Work, *, staged: bool) -> Verification:
        """Check the work's changes, or with `staged` the index, and store the verification."""
        checkout = self.checkout
        with attribution.settled(checkout, work) as (work, now):
            tree = now.index if staged else evidence.own_tree(checkout, work, now)
        self._require_verifiable(work, now, tree)
        return self._verify(work, now, tree, staged=staged, for_commit=False)

    def verify_commit(self, work: Work, tree: str) -> Verification:
        """Check the tree that a commit is about to hold, and store the verification.

        Whose changes it has is for the commit's judge to see. Someone is waiting, so a check that
        fails is not tried on the baseline.
        """
        with attribution.settled(self.checkout, work) as (work, now):
            pass
        return self._verify(work, now, tree, staged=False, for_commit=True)

    def _verify(
        self, work: Work, now: Snapshot, tree: str, *, staged: bool, for_commit: bool
    ) -> Verification:
        checkout = self.checkout
        due = self._due(work, now, tree)
        if for_commit:
            due = self._due_for_commit(tree, due)
        passed_before = self._passed_before(due, tree)
        pending = [name for name in due if name not in passed_before]

        surplus = directories.surplus(checkout, now, tree)
        obstacle = ""
        if pending and not (staged or surplus):
            obstacle = directories.obstacle(checkout)
        clean = bool(staged or surplus or obstacle)
        ran: dict[str, CheckResult] = {}
        if pending and clean:
            commit = directories.commit_of(checkout, tree, now.head)
            ran = self._run_clean(_up_to(due, pending), commit, tree, work.id)
        elif pending:
            ran = self._run_in_place(pending, now, tree)
        results = tuple((passed_before | ran)[name] for name in due)

        again = refusals.verify_again(staged=staged)
        problem = None
        if ran and not (for_commit and clean):
            problem = self._change_problem(now, again, staged=staged)
        if problem is None or clean:  # an edit to the person's files cannot affect a clean checkout
            for result in ran.values():
                checkout.ledger.runs.put(result)
        failed = [result for result in results if not result.passed]
        inherited: tuple[str, ...] = ()
        if failed and not problem:
            inherited = () if for_commit else self._inherited(work, failed, due, now)
            problem = _failure_problem(work, failed, inherited, surplus, obstacle, again)
            if for_commit:
                problem = replace(problem, message=f"{problem.message} {_MAY_BE_WAIVED}")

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
            reused=tuple(name for name in passed_before if name not in ran),
            inherited=inherited,
            problem=problem or self._reflect(work, now, tree),
        )
        return self._store(work, verification)

    def _store(self, work: Work, verification: Verification) -> Verification:
        ledger = self.checkout.ledger
        outcome = verification.problem.code if verification.problem else "passed"
        with ledger.database.transaction():
            ledger.note(work, "gatepost", f"checked tree {short(verification.tree)}: {outcome}")
            return ledger.verifications.put(verification)

    def _require_verifiable(self, work: Work, now: Snapshot, tree: str) -> None:
        if now.conflicted:
            message = (
                "The index has conflicts. Resolve them and continue, which needs no "
                "verification; then verify."
            )
            raise GatepostError("conflicted", message, "git status")
        refusals.refuse(evidence.foreign_problem(self.checkout, work, now, tree))

    def _due(self, work: Work, now: Snapshot, tree: str) -> list[str]:
        """Return the checks that a tree has to pass.

        With no change to narrow them by, that is all.
        """
        policy = self.checkout.policy
        changed = self.checkout.changed(now.head, tree) | work.owed
        if changed:
            return list(checks.due(policy, "commit", changed))
        passed = evidence.pass_for(self.checkout, work, tree)
        if passed:
            return [result.name for result in passed.results]
        return [name for name, check in policy.checks.items() if "commit" in check.at]

    def _due_for_commit(self, tree: str, due: list[str]) -> list[str]:
        """Return the checks for a commit. A tree that has passed for any work needs no others."""
        earlier = self.checkout.ledger.verifications.latest(tree=tree)
        definitions = evidence.definitions(self.checkout.policy)
        if earlier and not earlier.problem and earlier.definitions == definitions:
            return [result.name for result in earlier.results]
        return due

    @cached_property
    def _in_place(self) -> str:
        return directories.conditions(self.checkout, self.sandbox, in_place=True)

    @cached_property
    def _in_clean(self) -> str:
        return directories.conditions(self.checkout, self.sandbox, in_place=False)

    def _passed_before(self, names: Sequence[str], tree: str) -> dict[str, CheckResult]:
        """Return the checks whose last run on a tree, under this caller's conditions, passed."""
        runs = {name: self._earlier(name, tree, self._in_place, self._in_clean) for name in names}
        return {name: run for name, run in runs.items() if run and run.passed}

    def _earlier(self, name: str, tree: str, *conditions: str) -> CheckResult | None:
        """Return the last run of a check on a tree under any of these conditions."""
        definition = checks.definition(self.checkout.policy, name)
        for run in self.checkout.ledger.runs.find(tree=tree, definition=definition):
            if run.conditions in conditions:
                return replace(run, name=name)
        return None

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
            run_check(self.checkout.policy, name, tree, prepared, self.stop).result,
            conditions=conditions,
        )

    def _change_problem(self, before: Snapshot, again: str, *, staged: bool) -> Problem | None:
        """Return a problem if what was to be verified has changed while the checks ran."""
        after = self.checkout.snapshots.take()
        if staged:
            changed = self.checkout.changed(before.index, after.index)
        else:
            changed = self.checkout.changed(before.tree, after.tree)
        if not changed:
            return None
        message = (
            "The tree changed while the checks ran, so it is not verified: "
            f"{refusals.paths(changed)}. If a check leaves such files behind, have git ignore them."
        )
        return Problem("tree-changed", message, again)

    def _inherited(
        self, work: Work, failed: Sequence[CheckResult], due: Sequence[str], now: Snapshot
    ) -> tuple[str, ...]:
        """Return the checks that fail alike, under the same conditions, on the work's baseline."""
        if work.baseline.head is None:
            return ()
        inherited: list[str] = []
        with suppress(GatepostError):  # the work's result does not depend on the baseline's set-up
            theirs = self._on_baseline(work.baseline.head, failed, due)
            alike = [
                result for result in failed if _outcome(theirs[result.name]) == _outcome(result)
            ]
            doubtful = [result for result in alike if not _comparable(result, theirs[result.name])]
            inherited += [result.name for result in alike if result not in doubtful]
            inherited += self._reproduced(work, doubtful, due, now)
        return tuple(name for name in due if name in inherited)

    def _on_baseline(
        self, commit: str, failed: Sequence[CheckResult], due: Sequence[str]
    ) -> dict[str, CheckResult]:
        """Return what the failed checks give on a commit. Only those not tried there before run."""
        tree = self.checkout.snapshots.tree_of(commit)
        theirs = {}
        for result in failed:
            earlier = self._earlier(result.name, tree, result.conditions, self._in_clean)
            if earlier:
                theirs[result.name] = earlier
        unknown = [result.name for result in failed if result.name not in theirs]
        if unknown:
            self.progress(Progress("baseline", "trying", listed(unknown)))
            for name, result in self._run_clean(_up_to(due, unknown), commit, tree).items():
                theirs[name] = self.checkout.ledger.runs.put(result)
        return theirs

    def _reproduced(
        self, work: Work, failed: Sequence[CheckResult], due: Sequence[str], now: Snapshot
    ) -> list[str]:
        """Return those failures in the person's checkout that a clean one shows too.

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
        purpose = "\n\n".join([work.title, *work.requests, drafts.text_of(work)]).strip()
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
    return result.passed, result.exit_code, result.ending, result.altered


def _comparable(first: CheckResult, second: CheckResult) -> bool:
    """Return whether two runs had the same conditions, or else ended alike and said the same.

    Paths and numbers in the output may differ.
    """
    if first.conditions == second.conditions:
        return True
    return _outcome(first) == _outcome(second) and _words(first) == _words(second)


def _words(result: CheckResult) -> set[str]:
    return {word for word in result.output.split() if word.strip(":,.'\"").isidentifier()}


def _up_to(due: Sequence[str], wanted: Collection[str]) -> Sequence[str]:
    """Return the wanted checks and those before them.

    In a clean checkout, a check may need what an earlier one builds.
    """
    return due[: max(map(due.index, wanted)) + 1]


def _failure_problem(
    work: Work,
    failed: Sequence[CheckResult],
    inherited: Sequence[str],
    surplus: Collection[str],
    obstacle: str,
    again: str,
) -> Problem:
    only_provided = "only the ignored files that `[workspace] setup` or .worktreeinclude provide"
    message = f"Not verified: {listed(result.name for result in failed)} failed."
    if inherited:
        message += (
            f" On the baseline ({short(work.baseline.head or '')}), without this work,"
            f" {listed(inherited)} failed too."
            " The person can let a commit through all the same (tool: work_waive)."
        )
    if surplus:
        message += (
            " The checks ran in a clean checkout, without the changes to"
            f" {refusals.paths(surplus)}, which the commit would not hold,"
            f" and with {only_provided}."
        )
    if obstacle:
        message += f" The checks ran in a clean checkout, since {obstacle}, with {only_provided}."
    return Problem("checks-failed", message, again)
