"""From a request to a commit: plan, critique, implementation and tests."""

import shlex
from collections.abc import Collection, Mapping
from contextlib import AbstractContextManager

from msgspec.structs import replace

from gatepost.checkouts import scaffolds
from gatepost.checkouts.checkout import Checkout
from gatepost.checkouts.inventory import Inventory
from gatepost.core.agent import AgentFailed, Report
from gatepost.core.error import Exit, GatepostError
from gatepost.core.goals.goal import Candidate, Goal, Step
from gatepost.core.goals.history import Entered, Erred, Noted
from gatepost.core.stop import Stop
from gatepost.core.text import headline, listed, short
from gatepost.git.gitlinks import added_strays, explain_strays
from gatepost.landing import roles
from gatepost.landing.commits import make_commit
from gatepost.landing.context import LandingContext, retry_command
from gatepost.landing.goals import clearing, steps
from gatepost.landing.goals.pins import pin
from gatepost.landing.verify.diff_analysis import analyse_diff
from gatepost.landing.verify.merging import merge


def work_on(context: LandingContext, goal: Goal, tip: str, stop: Stop) -> None:
    """Do the goal's present step, and enter the next."""
    if context.policy.binding("implementer") is None:
        message = (
            f"No agent is bound to write {goal.id}. Set [roles.implementer] or [roles.default] "
            "in gatepost.toml."
        )
        raise GatepostError("no-implementer", message, retry_command(goal), Exit.USAGE)
    if goal.context is None:
        documents = context.context_at(tip)
        goal = context.goals.change(goal, lambda current: replace(current, context=documents))
    match goal.step:
        case Step.TODO:
            _advance(context, goal, Step.PLAN)
        case Step.PLAN:
            _advance(context, goal, Step.IMPLEMENT, plan=_plan(context, goal, tip, stop))
        case _:
            source, handoff = _Writing(context, goal, tip, stop).write()
            context.fleet.share(context, goal, source)
            _advance(
                context,
                goal,
                Step.QUALITY,
                source=source,
                candidate=None,
                handoff=handoff,
                authored=True,
            )


def _advance(context: LandingContext, goal: Goal, step: Step, **products: object) -> None:
    context.goals.change(
        goal, lambda current: steps.enter(replace(current, **products), step), Entered(step)
    )


def _plan(context: LandingContext, goal: Goal, tip: str, stop: Stop) -> str:
    if context.policy.binding("planner") is None:
        context.goals.record(
            goal, Noted("No planner is bound, so the implementer works from the request alone.")
        )
        return ""
    checkout = context.checkout_of(goal)
    with clearing.refilling(context, goal, checkout):
        checkout.reset(tip)
    earlier = _last_error(context, goal)

    def read(role: str, **facts: object) -> Report:
        report = roles.report(context, goal, role, checkout.path, stop, earlier | facts)
        if changed := [*checkout.altered(tip), *checkout.untracked(ignored=False)]:
            message = f"The {role} changed {listed(changed)}, and planning may change no file."
            raise GatepostError("plan-changed-files", message, retry_command(goal))
        return report

    draft = read("planner").notes
    if context.policy.binding("critic") is None:
        context.goals.record(
            goal, Noted("No critic is bound, so the plan stands as it was drafted.")
        )
        return draft
    critique = read("critic", draft=draft)
    if critique.verdict == "pass" or not critique.notes:
        return draft
    return read("planner", draft=draft, critique=critique.notes).notes


def _last_error(context: LandingContext, goal: Goal) -> dict[str, object]:
    errors = [
        entry.fact.failure
        for entry in context.goals.history(goal.number)
        if isinstance(entry.fact, Erred)
    ]
    return (
        {"last_error": f"{errors[-1].problem.message}\n{errors[-1].output}".strip()}
        if errors
        else {}
    )


class _Writing:
    def __init__(self, context: LandingContext, goal: Goal, tip: str, stop: Stop) -> None:
        self.context = context
        self.goal = goal
        self.stop = stop
        self.checkout: Checkout = context.checkout_of(goal)
        self.facts = _last_error(context, goal) | {
            "checks": {name: check.run for name, check in context.policy.checks.items()}
        }
        self.start = self._starting_point(tip)
        self.inventory = Inventory(self.checkout)
        with clearing.refilling(context, goal, self.checkout):
            context.checkouts.prepare(self.checkout, self.start.commit, context.policy, stop)
        # What set-up made or .worktreeinclude copied stays out of the commit, whatever the agent does to .gitignore.
        self.strays = self.checkout.untracked(ignored=True)

    def _starting_point(self, tip: str) -> Candidate:
        """The earlier work, if there is some that fits the target; otherwise the tip."""
        context = self.context
        goal = self.goal
        git = self.context.clone.git
        for earlier in filter(None, (goal.candidate, goal.source)):
            if not (
                context.fleet.obtain(context, earlier.commit) and git.is_ancestor(earlier.base, tip)
            ):
                continue
            if not merge(context, tip, earlier.commit).has_conflicts:
                return earlier
            self.facts["earlier_diff"] = analyse_diff(
                git, context.policy, earlier.base, earlier.commit
            ).diff
        if goal.source:
            context.goals.record(
                goal,
                Noted(
                    f"The earlier work does not fit {goal.target}: starting afresh from "
                    f"{short(tip)}"
                ),
            )
        return Candidate(tip, tip, context.clone.git.tree_of(tip))

    def write(self) -> tuple[Candidate, str]:
        handoff = self._run("implementer", self.start, {})
        source = self._commit(handoff)
        if source.tree == self.context.clone.git.tree_of(source.base):
            raise GatepostError(
                "no-change", "The implementer changed nothing.", retry_command(self.goal)
            )
        if self.context.policy.binding("tester"):
            diff = analyse_diff(
                self.context.clone.git, self.context.policy, source.base, source.commit
            ).diff
            tested = self._run("tester", source, {"implementation": handoff, "diff": diff})
            source = self._commit(handoff)
            handoff = f"{handoff}\n\nThe tester adds: {tested}"
        return source, handoff

    def _run(self, role: str, on: Candidate, facts: Mapping[str, object]) -> str:
        try:
            with base_scripts(self.context, self.checkout, on):
                told = {**self.facts, **facts}
                return roles.report(
                    self.context, self.goal, role, self.checkout.path, self.stop, told, writes=True
                ).notes
        except AgentFailed:
            if self._tree() != on.tree:
                unfinished = self._commit("Unfinished.").commit
                self.context.goals.record(
                    self.goal, Noted(f"The {role}'s unfinished work is kept as {unfinished}")
                )
            self.inventory.add_committed()
            raise
        finally:
            self.inventory.add_caches()

    def _tree(self) -> str:
        for saved in scaffolds.make_ordinary(self.checkout, self.start.commit, self.strays):
            text = (
                "A new folder was a repository of its own, and is committed as ordinary files. "
                f"{saved}"
            )
            self.context.goals.record(self.goal, Noted(text, notable=True))
        return self.checkout.tree(self.strays)

    def _commit(self, account: str) -> Candidate:
        """One commit on the base for an agent's work. A person's commits stay, and the agent's goes on top."""
        clone = self.context.clone
        goal = self.goal
        start = self.start
        tree = self._tree()
        if gitlinks := added_strays(clone.git, [start.base, start.commit], tree):
            raise GatepostError(
                "stray-gitlink", explain_strays(gitlinks), f"gatepost goal move {goal.id} implement"
            )
        if dirty := self.checkout.altered(None):
            message = (
                f"There are uncommitted changes inside {listed(dirty)}. They are kept in "
                f"{self.checkout.path}"
            )
            raise GatepostError(
                "submodule-dirty", message, f"git -C {shlex.quote(str(self.checkout.path))} status"
            )
        on_top = bool(goal.branch) and start.commit != start.base
        subject = "Address the review" if on_top else headline(goal.request)
        message = "\n\n".join(
            filter(None, (subject, account.strip()[:4000], f"Gatepost-Goal: {goal.id}"))
        )
        commit = make_commit(
            clone, self.context.policy, tree, [start.commit if on_top else start.base], message
        )
        rewrites = (*start.rewrites, f"An agent added {short(commit)}") if on_top else ()
        source = Candidate(start.base, commit, tree, rewrites)
        pin(self.context, goal, source)
        self.inventory.add_committed()
        return source


def base_scripts(
    context: LandingContext, checkout: Checkout, change: Candidate, sparing: Collection[str] = ()
) -> AbstractContextManager[None]:
    """For a role that writes: the base's version of the scripts and host settings that the change alters."""
    analysis = analyse_diff(context.clone.git, context.policy, change.base, change.commit)
    return roles.from_base(
        checkout,
        change.base,
        sorted({*analysis.role_files} & {*analysis.gate_changes} - {*sparing}),
    )
