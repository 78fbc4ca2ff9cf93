"""The guards on a finished commit, which is the only sure view of what was staged and what hooks made of it."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from gatepost.core.error import Problem
from gatepost.git import Git
from gatepost.git.changes import own_changes
from gatepost.git.gitlinks import added_strays, explain_strays, unlink_command
from gatepost.project.clone import Clone
from gatepost.work.guards import rules
from gatepost.work.guards.content import content_problem
from gatepost.work.guards.organisation import organisation_problem


def guards_problem(clone: Clone, commit: str, replayed: Sequence[str] = ()) -> Problem | None:
    """What a commit keeps of its parents, or of the `replayed` commits that it is made from, is not held against it."""
    guards = clone.policy.guards
    git = clone.git
    header, message = _read(git, commit)
    sources = [*re.findall(r"(?m)^parent (\w+)$", header), *replayed]
    if gitlinks := added_strays(git, sources, commit):
        return Problem("stray-gitlink", explain_strays(gitlinks), unlink_command(gitlinks))
    files = own_changes(git, commit, sources)
    if _subject(message) in {_subject(_read(git, source)[1]) for source in replayed}:
        if not files:
            return None
        guards = replace(guards, conventional=False)
    (author, written), (committer, committed) = re.findall(
        r"(?m)^(?:author|committer) .*<(.*)> (-?\d+) ", header
    )
    # A commit that was written earlier is being amended or picked, and keeps its author.
    emails = [committer, author] if written == committed else [committer]
    return (
        (rules.branch_problem(guards, git.current_branch()) if guards.protected else None)
        or next(filter(None, (rules.email_problem(guards, email) for email in emails)), None)
        or rules.message_problem(guards, message)
        or content_problem(clone, files)
        or organisation_problem(clone.root, commit)
    )


def _read(git: Git, commit: str) -> tuple[str, str]:
    header, _, message = git.text("cat-file", "commit", commit).partition("\n\n")
    return header, message


def _subject(message: str) -> str:
    return message.strip().partition("\n")[0]
