"""The guards on a finished commit, the only sure view of what was staged and what hooks did."""

from collections.abc import Sequence

from msgspec.structs import replace

from gatepost.config.guards import Guards
from gatepost.core.error import Problem
from gatepost.git import Git
from gatepost.git.changes import own_changes
from gatepost.git.commits import Commit, list_commits
from gatepost.git.gitlinks import added_strays, explain_strays, unlink_command
from gatepost.project.clone import Clone
from gatepost.work.guards import rules
from gatepost.work.guards.content import content_problem
from gatepost.work.guards.organisation import organisation_problem


def guards_problem(clone: Clone, commit: str, replayed: Sequence[str] = ()) -> Problem | None:
    """Return the first objection that a guard has to a commit.

    What the commit keeps of its parents, or of the `replayed` commits that it is made from, is not
    held against it.
    """
    guards = clone.policy.guards
    git = clone.git
    (made,) = list_commits(git, "--no-walk", commit)
    sources = [*made.parents, *replayed]
    gitlinks = added_strays(git, sources, commit)
    if gitlinks:
        return Problem("stray-gitlink", explain_strays(gitlinks), unlink_command(gitlinks))
    files = own_changes(git, commit, sources)
    if _keeps_a_subject(git, made, replayed):
        if not files:
            return None
        guards = replace(guards, conventional=False)
    return (
        rules.branch_problem(guards, git)
        or _identity_problem(guards, made)
        or rules.message_problem(guards, made.message)
        or content_problem(clone, files)
        or organisation_problem(clone.root, commit)
    )


def _keeps_a_subject(git: Git, made: Commit, replayed: Sequence[str]) -> bool:
    """Return whether a commit has the subject of one that it is made from."""
    if not replayed:
        return False
    sources = list_commits(git, "--no-walk", *replayed)
    return _first_line(made) in map(_first_line, sources)


def _identity_problem(guards: Guards, made: Commit) -> Problem | None:
    problem = rules.email_problem(guards, made.committer.email)
    # A commit that was written earlier is being amended or picked, and keeps its author.
    if problem or made.author.seconds != made.committer.seconds:
        return problem
    return rules.email_problem(guards, made.author.email)


def _first_line(commit: Commit) -> str:
    return commit.message.strip().partition("\n")[0]
