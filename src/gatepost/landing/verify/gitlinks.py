"""Refusing a candidate that links to a repository which nobody can fetch."""

import shlex

from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import Candidate, Goal
from gatepost.git.gitlinks import GITMODULES, added_strays, explain_strays, unlink_command
from gatepost.landing.context import LandingContext, reimplement_command
from gatepost.landing.verify.diff_analysis import DiffAnalysis


def refuse_stray_gitlinks(
    context: LandingContext, goal: Goal, candidate: Candidate, analysis: DiffAnalysis
) -> None:
    """Raise the goal's error if the candidate adds a gitlink that `.gitmodules` does not list."""
    if not analysis.gitlinks and GITMODULES not in analysis.changed:
        return
    strays = added_strays(context.clone.git, [candidate.base], candidate.commit)
    if not strays:
        return
    next_command = reimplement_command(goal)
    if goal.branch:
        branch = shlex.quote(goal.branch)
        commands = [
            f"git switch {branch}",
            unlink_command(strays),
            "git commit -m 'fix: remove a link that cannot be fetched'",
            f"gatepost land {branch}",
        ]
        next_command = " && ".join(commands)
    raise GatepostError("stray-gitlink", explain_strays(strays), next_command)
