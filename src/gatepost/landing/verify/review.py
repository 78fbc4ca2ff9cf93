"""Governance: one verdict on the exact candidate. Gatepost adds no judgement of its own on the substance."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatepost.checkouts.checkout import Checkout
from gatepost.config.roles import Binding
from gatepost.core.agent import Answer, Verdict
from gatepost.core.error import ErrorCode, GatepostError, Problem
from gatepost.core.evidence import CheckResult
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.core.goals.history import Judged
from gatepost.core.stop import Stop
from gatepost.core.text import listed, short
from gatepost.landing import roles
from gatepost.landing.commits import make_commit
from gatepost.landing.context import LandingContext, retry_command
from gatepost.landing.goals.pins import PINS, pin
from gatepost.landing.goals.verdicts import standing_verdict, subject
from gatepost.landing.verify.diff_analysis import DiffAnalysis
from gatepost.landing.verify.run_checks import waived

SKILL_FILE = ".gatepost/skills/governance/SKILL.md"
MAX_EDITS = 3
_EDIT = "The reviewer's edit is"
_OUTPUT_SHOWN = 4000


class Edited(Struct, frozen=True):
    """The reviewer changed the files. That is a new candidate, and it has passed nothing."""

    candidate: Candidate


def verdict_needed(
    context: LandingContext, goal: Goal, candidate: Candidate, analysis: DiffAnalysis
) -> Problem:
    why = (
        f"It changes the gates themselves: {listed(analysis.gate_changes)}."
        if analysis.gate_changes
        else ""
    )
    message = f"{goal.id} passed its checks, and waits for a person's verdict. {why}".strip()
    remote = context.target.remote
    fetch = (
        f"git fetch {remote} {PINS}{candidate.commit} && "
        if context.fleet.spread and remote
        else ""
    )
    look = f"To read it: {fetch}git diff {short(candidate.base)} {short(candidate.commit)}"
    command = f"gatepost goal verdict {goal.id} pass --candidate {short(candidate.commit)}"
    return Problem(ErrorCode.VERDICT_NEEDED, f"{message} {look}", command)


def rejection(goal: Goal, judged: Judged) -> GatepostError:
    message = (
        f"The reviewer ({judged.by}) said no to {short(judged.commit)}\n{judged.verdict.notes}"
    ).strip()
    next_command = (
        f"gatepost goal show {goal.id}"
        if goal.branch
        else f"gatepost goal move {goal.id} implement"
    )
    return GatepostError("review-failed", message, next_command)


class CandidateReview:
    def __init__(
        self,
        context: LandingContext,
        goal: Goal,
        candidate: Candidate,
        analysis: DiffAnalysis,
        results: Sequence[CheckResult],
        stop: Stop,
    ) -> None:
        self.context = context
        self.goal = goal
        self.candidate = candidate
        self.analysis = analysis
        self.stop = stop
        self.results = results

    def by(self, reviewer: Binding) -> Judged | Edited:
        """The gate's agents must have `reviewer` in that role. Raises PersonNeeded if that is a person who is away."""
        context = self.context
        goal = self.goal
        candidate = self.candidate
        if judged := standing_verdict(context.goals, goal, candidate, reviewer):
            return judged
        if reviewer.person:
            return self._record(self._ask(None, None), reviewer)
        # Only a project's own instructions can let a reviewer edit, or send a goal back.
        skill = context.clone.git.blob(candidate.base, SKILL_FILE)
        instructions = skill.decode("utf-8-sig", errors="replace") if skill else None
        with context.checkouts.borrow("review") as checkout:
            checkout.reset(candidate.commit)
            with roles.from_base(checkout, candidate.base, self.analysis.role_files):
                answer = self._ask(checkout, instructions)
            if not instructions:
                answer = replace(answer, value=replace(answer.value, redirect=None))
            could_write = instructions or answer.confinement == "none"
            tree = (
                checkout.tree()
                if could_write and answer.value.verdict == "pass"
                else candidate.tree
            )
        if tree == candidate.tree:
            return self._record(answer, reviewer)
        self._record(answer, None)
        return self._edited(tree, allowed=bool(instructions))

    def _ask(self, checkout: Checkout | None, instructions: str | None) -> Answer[Verdict]:
        context = self.context
        candidate = self.candidate
        analysis = self.analysis
        remarks = list(analysis.remarks)
        if analysis.gate_changes:
            remarks.append(f"It changes the gates themselves: {listed(analysis.gate_changes)}")
        if checkout and analysis.role_files:
            remarks.append(
                f"The checkout has the base's version of {listed(analysis.role_files)}; the "
                "diff has the change."
            )
        facts = {
            "context": self.goal.context or context.context_at(candidate.base),
            "base": candidate.base,
            "candidate": candidate.commit,
            "checks": [
                {
                    "name": result.name,
                    "command": result.command,
                    "exit_code": result.exit_code,
                    "output": result.output[-_OUTPUT_SHOWN:],
                }
                for result in self.results
            ],
            "waived": sorted(waived(self.goal, candidate)),
            "rewrites": candidate.rewrites,
            "remarks": remarks,
            **self._work(),
            "diff": analysis.diff,
        }
        cwd = checkout.path if checkout else context.clone.root
        writes = instructions is not None
        return roles.ask(
            context,
            self.goal,
            "reviewer",
            Verdict,
            cwd,
            self.stop,
            facts,
            writes=writes,
            instructions=instructions,
        )

    def _work(self) -> dict[str, object]:
        goal = self.goal
        return (
            dict(self.context.work_behind(goal.source.base, goal.submitted))
            if goal.source and goal.submitted
            else {}
        )

    def _record(self, answer: Answer[Verdict], reviewer: Binding | None) -> Judged:
        """A verdict that comes late, or on files that were edited, goes into history and authorises nothing."""
        goals = self.context.goals
        candidate = self.candidate
        judged = Judged(
            candidate.base,
            candidate.commit,
            answer.value,
            answer.by,
            answer.usage,
            answer.confinement,
        )
        with goals.transaction():
            goals.record(
                self.goal,
                judged,
                subject(candidate, reviewer) if reviewer and goals.is_current(self.goal) else None,
            )
        return judged

    def _edited(self, tree: str, *, allowed: bool) -> Edited:
        context = self.context
        candidate = self.candidate
        commit = make_commit(
            context.clone, context.policy, tree, [candidate.commit], "Apply the reviewer's edits"
        )
        edited = Candidate(
            candidate.base, commit, tree, (*candidate.rewrites, f"{_EDIT} {short(commit)}")
        )
        pin(context, self.goal, edited)
        if not allowed:
            message = (
                f"The reviewer changed files, which only a project's own {SKILL_FILE} can allow. "
                f"Its edit is {commit}"
            )
            raise GatepostError("reviewer-edited", message, retry_command(self.goal))
        if sum(rewrite.startswith(_EDIT) for rewrite in candidate.rewrites) >= MAX_EDITS:
            message = (
                f"The reviewer has edited {self.goal.id} {MAX_EDITS} times and still edits. Its "
                f"last edit is {commit}"
            )
            raise GatepostError("reviewer-edited", message, retry_command(self.goal))
        return Edited(edited)
