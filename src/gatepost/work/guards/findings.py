"""What `doctor` says about the commit guards."""

from collections.abc import Iterator

from gatepost.core.finding import Finding, Health
from gatepost.project.clone import Clone
from gatepost.work.guards.accounts import account_problem
from gatepost.work.guards.hooks import setup_problem
from gatepost.work.guards.reflection import unbound_problem
from gatepost.work.guards.rules import email_problem


def guard_findings(clone: Clone) -> Iterator[Finding]:
    """Report what would have a guard refuse every commit, whatever the commit holds."""
    settings = clone.policy.guards
    git = clone.git
    email = git.attempt("var", "GIT_COMMITTER_IDENT").text.partition("<")[2].partition(">")[0]
    problems = [
        setup_problem(git) if settings.drift else None,
        email_problem(settings, email or "nobody"),
        unbound_problem(clone.policy),
    ]
    for program, expected in (("gh", settings.gh), ("glab", settings.glab)):
        if expected:
            problems.append(account_problem(program, expected, git.env))
    for problem in filter(None, problems):
        yield Finding("commit guards", Health.WARNING, problem.message, problem.next)
    if not any(problems):
        yield Finding("commit guards", Health.OK, "This clone is set up as they require.")
