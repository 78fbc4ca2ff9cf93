"""Building a candidate that conflicts, in the goal's checkout and with the resolver's help."""

import re
import shlex

from msgspec.structs import replace

from gatepost.checkouts.inventory import Inventory
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.stop import Stop
from gatepost.core.text import listed, short
from gatepost.git import Completed
from gatepost.landing import roles
from gatepost.landing.author.writing import base_scripts
from gatepost.landing.commits import signing, signs
from gatepost.landing.context import LandingContext, reimplement_command, retry_command
from gatepost.landing.goals import clearing
from gatepost.landing.target import race
from gatepost.landing.verify.build import AlreadyThere, Conflict, combine, rebased, strategy_of

# The user's own settings could move their branches, or resolve a conflict with nobody told.
_PLAINLY = (
    "-c",
    "rebase.updateRefs=false",
    "-c",
    "rebase.autoSquash=false",
    "-c",
    "rerere.enabled=false",
)
_MARKER = re.compile(rb"^(<{7}|>{7}) ", re.MULTILINE)


class Resolution:
    """One rebase or merge in a checkout, which stops at each conflict for the resolver."""

    def __init__(
        self, context: LandingContext, goal: Goal, base: str, conflict: Conflict, stop: Stop
    ) -> None:
        assert goal.source
        self.context = context
        self.goal = goal
        self.source = goal.source
        self.base = base
        self.stop = stop
        self.conflict = conflict
        self.checkout = context.checkouts.named(f"{goal.id}-conflict")
        self.inventory = Inventory(self.checkout)
        self.resolved: list[str] = []

    def build(self) -> Candidate | AlreadyThere:
        if strategy_of(self.goal, self.context.policy) == "rebase":
            built = self._rebase()
        else:
            built = self._merge()
        if isinstance(built, Candidate) and self.resolved:
            rewrite = f"The resolver settled conflicts in {listed(dict.fromkeys(self.resolved))}"
            return replace(built, rewrites=(*built.rewrites, rewrite))
        return built

    def _rebase(self) -> Candidate | AlreadyThere:
        self._reset(self.source.commit)
        # Against the base itself, git also leaves out the commits whose patch is there already.
        start = self.conflict.commits[0].parents[0]
        upstream = self.base if self.context.clone.git.is_ancestor(start, self.base) else start
        done = self._run_git("rebase", "--merge", "--no-fork-point", "--onto", self.base, upstream)
        while done.code:
            self._resolve(done)
            done = self._run_git("rebase", "--continue")
        head = self.checkout.git.text("rev-parse", "HEAD")
        return rebased(self.source, self.base, head, self.context.clone.git.tree_of(head))

    def _merge(self) -> Candidate | AlreadyThere:
        self._reset(self.conflict.ours)
        done = self._run_git("merge", "--no-commit", "--no-ff", self.source.commit)
        if done.code:
            self._resolve(done)
        self._require_same_tip()
        return combine(
            self.context.clone,
            self.context.policy,
            self.goal,
            self.base,
            self.conflict.commits,
            self.checkout.tree(),
        )

    def _reset(self, commit: str) -> None:
        with clearing.refilling(self.context, self.goal, self.checkout):
            self.checkout.reset(commit)

    def _run_git(self, *args: str) -> Completed:
        self._require_same_tip()
        clone = self.context.clone
        land = self.context.policy.land
        timeout = land.sign_timeout if signs(clone) else land.timeout
        with self.inventory.generating(), clone.repository_lock(), signing(clone):
            return self.checkout.git.attempt(*_PLAINLY, *args, timeout=timeout)

    def _require_same_tip(self) -> None:
        """Raise if the goal or the target has moved on, so that no more is spent on this attempt."""
        self.context.goals.current(self.goal)
        tip = self.context.target.look()
        if tip != self.base:
            raise race(self.context.target, self.goal.id, self.base, tip)

    def _resolve(self, stopped: Completed) -> None:
        """Have the resolver settle the conflicts at which git stopped, and stage the result."""
        context = self.context
        goal = self.goal
        checkout = self.checkout
        paths = checkout.git.fields("diff", "--name-only", "-z", "--diff-filter=U")
        if not paths:
            with signing(context.clone):
                raise GatepostError(
                    ErrorCode.GIT_FAILED,
                    f"git could not build {goal.id}: {stopped.stderr}",
                    retry_command(goal),
                )
        if context.policy.binding("resolver") is None:
            raise self._unresolved(paths, "No resolver is bound.")
        with base_scripts(context, checkout, self.source, sparing=paths):
            report = roles.report(
                context,
                goal,
                "resolver",
                checkout.path,
                self.stop,
                {"conflicts": paths},
                writes=True,
            )
        files = {path: checkout.path / path for path in paths}
        marked = [
            path
            for path, file in files.items()
            if file.is_file() and _MARKER.search(file.read_bytes())
        ]
        if marked or report.verdict == "fail":
            raise self._unresolved(
                marked or paths, f"The resolver did not settle it. {report.notes}".strip()
            )
        checkout.tree()
        self.inventory.add_caches()
        self.inventory.add_committed()
        self.resolved += paths

    def _unresolved(self, paths: list[str], why: str) -> GatepostError:
        goal = self.goal
        target = self.context.target.label
        message = (
            f"{goal.branch or goal.id} conflicts with {target} at {short(self.base)} in "
            f"{listed(paths)}. {why} The attempt is kept in {self.checkout.path}"
        )
        next_command = reimplement_command(goal)
        if goal.branch:
            branch = shlex.quote(goal.branch)
            next_command = f"git rebase {shlex.quote(target)} {branch} && gatepost land {branch}"
        return GatepostError(ErrorCode.CONFLICT, message, next_command)
