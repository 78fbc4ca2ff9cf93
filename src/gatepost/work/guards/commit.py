"""The guards on a finished commit, which is the only sure view of what was staged and what hooks made of it."""

import re

from gatepost.clone import Clone
from gatepost.core.error import Problem
from gatepost.work.guards import rules
from gatepost.work.guards.content import changed_files, on_content
from gatepost.work.guards.organisation import on_organisation


def judge_commit(clone: Clone, commit: str) -> Problem | None:
    guards, git = clone.policy.guards, clone.git
    header, _, message = git.text("cat-file", "commit", commit).partition("\n\n")
    parents = re.findall(r"(?m)^parent (\w+)$", header)
    (author, written), (committer, committed) = re.findall(r"(?m)^(?:author|committer) .*<(.*)> (-?\d+) ", header)
    # A commit that was written earlier is being amended or picked, and keeps its author.
    emails = [committer, author] if written == committed else [committer]
    problem = (
        (rules.on_branch(guards, git.current_branch()) if guards.protected else None)
        or next(filter(None, (rules.on_email(guards, email) for email in emails)), None)
        or rules.on_message(guards, message)
    )
    if problem:
        return problem
    comparisons = [[parent, commit] for parent in parents] or [["--root", "--no-commit-id", commit]]
    files, *others = (changed_files(git, "diff-tree", *operands) for operands in comparisons)
    for other in others:  # what a merge takes whole from one side is not its own
        differing = {it.path for it in other}
        files = [it for it in files if it.path in differing]
    return on_content(guards, git, files) or on_organisation(clone.root, commit)
