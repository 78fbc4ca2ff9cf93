"""Running the checks on exactly the tree that a commit would hold."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass

from msgspec.structs import replace

from gatepost import checks
from gatepost.checkouts.drivers import confined_git
from gatepost.checks import Prepared
from gatepost.core.agent import Agents
from gatepost.core.error import GatepostError, Problem
from gatepost.core.evidence import CheckResult
from gatepost.core.sandbox import Sandbox
from gatepost.core.stop import Stop
from gatepost.core.terminal import Progress
from gatepost.core.text import listed, printable, short
from gatepost.work import evidence, refusals
from gatepost.work.calls import attribution
from gatepost.work.checkout import Checkout
from gatepost.work.guards.reflection import reflect
from gatepost.work.snapshot import Snapshot
from gatepost.work.state import drafts
from gatepost.work.state.records import Verification, Work
from gatepost.work.verify import directories


@dataclass(frozen=True)
class Verifier:
    checkout: Checkout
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
        reused = {name: it for name in due if (it := self._earlier(name, tree)) and it.passed}
        surplus = directories.surplus(checkout, now, tree)
        clean = staged or bool(surplus)
        ran = self._run([it for it in due if it not in reused], now, tree, clean=clean)
        results = tuple((reused | ran)[name] for name in due)
        again = refusals.verify_again(staged=staged)
        problem = self._change_problem(now, again, staged=staged) if ran else None
        if problem is None or clean:
            for result in ran.values():
                checkout.ledger.runs.put(result)
        failed = [] if problem else [it for it in results if not it.passed]
        inherited = self._inherited(work, failed)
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
            or _failure_problem(work, failed, inherited, surplus, again)
            or self._reflect(work, now, tree),
        )
        with checkout.ledger.database.transaction():
            outcome = verification.problem.code if verification.problem else "passed"
            checkout.ledger.note(work, "gatepost", f"checked tree {short(tree)}: {outcome}")
            return checkout.ledger.verifications.put(verification)

    def _require_verifiable(self, work: Work, now: Snapshot, tree: str) -> None:
        if now.conflicted:
            message = "The index has conflicts. Resolve them and continue, which needs no verification; then verify."
            raise GatepostError("conflicted", message, "git status")
        refusals.refuse(evidence.foreign_problem(self.checkout, work, now, tree))

    def _due(self, work: Work, now: Snapshot, tree: str) -> list[str]:
        """With nothing changed there is nothing to narrow the checks by, so all are due."""
        policy = self.checkout.policy
        if changed := self.checkout.changed(now.head, tree) | work.owed:
            return list(checks.due(policy, "commit", changed))
        if passed := evidence.pass_for(self.checkout, work, tree):
            return [it.name for it in passed.results]
        return [name for name, it in policy.checks.items() if "commit" in it.at]

    def _earlier(self, name: str, tree: str) -> CheckResult | None:
        result = self.checkout.ledger.runs.latest(tree=tree, definition=checks.definition(self.checkout.policy, name))
        return replace(result, name=name) if result else None

    def _run(self, names: Sequence[str], now: Snapshot, tree: str, *, clean: bool) -> dict[str, CheckResult]:
        if not names:
            return {}
        if clean:
            return self._run_clean(names, directories.commit_of(self.checkout, tree, now.head), tree)
        return self._run_on(directories.in_place(self.checkout, now, self.sandbox), names, tree, lambda _: ())

    def _run_clean(self, names: Sequence[str], commit: str, tree: str) -> dict[str, CheckResult]:
        def altered(prepared: Prepared) -> Collection[str]:
            listing = ("diff", "--name-only", "--no-renames", "--ignore-submodules=untracked", "-z", commit, "--")
            return confined_git(self.checkout.clone, prepared.path, prepared.sandbox).fields(*listing)

        self.progress(Progress("clean checkout", "preparing"))
        return self._run_on(directories.clean(self.checkout, commit, self.sandbox, self.stop), names, tree, altered)

    def _run_on(
        self,
        directory: AbstractContextManager[Prepared],
        names: Sequence[str],
        tree: str,
        altered: Callable[[Prepared], Collection[str]],
    ) -> dict[str, CheckResult]:
        results, spoilt = {}, set[str]()
        with directory as prepared:
            for name in names:
                self.progress(Progress(name, "running"))
                result = checks.run_check(self.checkout.policy, name, tree, prepared, self.stop)
                spoilt.update(map(printable, altered(prepared)))
                results[name] = replace(result, altered=tuple(sorted(spoilt)))
        return results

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

    def _inherited(self, work: Work, failed: Sequence[CheckResult]) -> tuple[str, ...]:
        """The checks that fail in the same way on the commit that the work started from."""
        if not failed or not (commit := work.baseline.head):
            return ()
        tree = self.checkout.snapshots.tree_of(commit)
        theirs = {it.name: earlier for it in failed if (earlier := self._earlier(it.name, tree))}
        if unknown := [it.name for it in failed if it.name not in theirs]:
            self.progress(Progress("baseline", "trying", listed(unknown)))
            with suppress(GatepostError):  # the verdict on the work does not depend on the baseline's set-up
                for name, result in self._run_clean(unknown, commit, tree).items():
                    theirs[name] = self.checkout.ledger.runs.put(result)
        return tuple(it.name for it in failed if it.name in theirs and _outcome(theirs[it.name]) == _outcome(it))

    def _reflect(self, work: Work, now: Snapshot, tree: str) -> Problem | None:
        checkout = self.checkout
        if evidence.pass_for(checkout, work, tree):
            return None
        purpose = f"{work.title}\n\n{drafts.text_of(work)}".strip()
        return reflect(
            checkout.snapshots, checkout.policy, self.agents, purpose=purpose, base=now.head, tree=tree, stop=self.stop
        )


def _outcome(result: CheckResult) -> object:
    return result.exit_code, result.ending, result.altered


def _failure_problem(
    work: Work, failed: Sequence[CheckResult], inherited: Sequence[str], surplus: Collection[str], again: str
) -> Problem | None:
    if not failed:
        return None
    message = f"Not verified: {listed(it.name for it in failed)} failed."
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
    return Problem("checks-failed", message, again)
