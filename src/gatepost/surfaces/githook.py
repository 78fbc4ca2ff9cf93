"""What git's hook runs while an agent's call is under way.

It needs no daemon, and never holds the person up.
"""

import os
import sys
from itertools import dropwhile, takewhile
from pathlib import Path

from gatepost.app import App
from gatepost.app.work import checkout, is_on
from gatepost.core.error import Exit, GatepostError, Problem
from gatepost.git import inheritable
from gatepost.surfaces.cli.page import Page
from gatepost.system.diagnosis import report_uncaught
from gatepost.system.lineage import Process, first_environment, lineage
from gatepost.work.commits import judge
from gatepost.work.githook import MESSAGE, permit_file
from gatepost.work.guards.fixes import add_trailer


def main(name: str, argument: str) -> int:
    """The argument is the message's file, or the lines of the ref transaction."""
    gits = _calling_gits()
    if not gits or not judge.is_git_commit(gits[0].argv):
        return Exit.DONE
    app = App(Path.cwd(), dict(os.environ))
    session = app.caller.session
    if not session or not permit_file(app.clone, session).exists():
        return Exit.DONE
    try:
        problem = _act(app, session, name, argument, gits[-1]) if is_on(app) else None
    except GatepostError as error:
        problem = error.problem
    if problem:
        Page(sys.stderr).problem(
            Problem(problem.code, f"Gatepost stopped this commit. {problem.message}", problem.next)
        )
    return Exit.FAILED if problem else Exit.DONE


def _calling_gits() -> list[Process]:
    """Return the git that runs this hook, and then those that ran it, as for an alias."""

    def is_git(process: Process) -> bool:
        return bool(process.argv) and os.path.basename(process.argv[0]) == "git"

    from_git = dropwhile(lambda process: not is_git(process), lineage(os.getppid()))
    return list(takewhile(is_git, from_git))


def _act(app: App, session: str, name: str, argument: str, first_git: Process) -> Problem | None:
    with checkout(app) as here:
        if name == MESSAGE:
            judge.open_work(here, session)
            record = here.ledger.session(session)
            if record.is_bound and here.policy.guards.trailer and not here.under_way:
                add_trailer(app.clone.git, Path(argument), record.work)
            return None
        commit = judge.new_commit(argument)
        if commit is None:
            return None
        # Git adds variables for its hooks, which would mislead a check that runs git itself.
        env = inheritable(first_environment(first_git) or app.env)
        (hook,) = lineage(os.getpid())[:1]
        deadline = hook.started_at + here.policy.work.wait
        return judge.commit_problem(here, session, commit, env, deadline)


if __name__ == "__main__":
    report_uncaught()
    sys.exit(main(*sys.argv[1:3]))
