from collections.abc import Iterator

from gatepost.app import App
from gatepost.core.calls.gate import Gate
from gatepost.core.finding import Finding, Health
from gatepost.work.guards.accounts import account_problem
from gatepost.work.guards.gate import GuardGate
from gatepost.work.guards.hooks import setup_problem
from gatepost.work.guards.reflection import unbound_problem
from gatepost.work.guards.rules import email_problem


def guards(app: App) -> Gate | None:
    return (
        GuardGate(app.initialised_clone)
        if app.initialised_clone and app.policy.work.enabled
        else None
    )


def findings(app: App) -> Iterator[Finding]:
    """What would have a guard refuse every commit, whatever it holds."""
    if guards(app) is None:
        return
    settings = app.policy.guards
    git = app.clone.git
    email = git.attempt("var", "GIT_COMMITTER_IDENT").text.partition("<")[2].partition(">")[0]
    accounts = {"gh": settings.gh, "glab": settings.glab}
    problems = [
        setup_problem(git) if settings.drift else None,
        email_problem(settings, email or "nobody"),
        unbound_problem(app.policy),
        *(
            account_problem(program, expected, app.env)
            for program, expected in accounts.items()
            if expected
        ),
    ]
    for problem in filter(None, problems):
        yield Finding("commit guards", Health.WARNING, problem.message, problem.next)
    if not any(problems):
        yield Finding("commit guards", Health.OK, "This clone is set up as they require.")
