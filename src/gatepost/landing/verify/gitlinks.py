"""Refusing a candidate that links to a repository which nobody can fetch."""

import shlex

from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.git.gitlinks import GITMODULES, added_strays, explain_strays, unlink_command
from gatepost.landing.context import LandingContext
from gatepost.landing.verify.diff_analysis import DiffAnalysis


def refuse_stray_gitlinks(
    gate: LandingContext, goal: Goal, candidate: Candidate, scrutiny: DiffAnalysis
) -> None:
    if not scrutiny.gitlinks and GITMODULES not in scrutiny.changed:
        return
    strays = added_strays(gate.clone.git, [candidate.base], candidate.commit)
    if not strays:
        return
    way_on = f"gatepost goal move {goal.id} implement"
    if goal.branch:
        branch = shlex.quote(goal.branch)
        unlinking = (
            f"{unlink_command(strays)} && git commit -m 'fix: remove a link that cannot be fetched'"
        )
        way_on = f"git switch {branch} && {unlinking} && gatepost land {branch}"
    raise GatepostError("stray-gitlink", explain_strays(strays), way_on)
