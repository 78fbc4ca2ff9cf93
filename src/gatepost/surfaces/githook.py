"""What git's hook runs while an agent's call is under way. It needs no daemon, and never holds the person up."""

import os
import sys
from pathlib import Path

from gatepost.app import App
from gatepost.app.work import checkout, is_on
from gatepost.core.error import Exit, GatepostError, Problem
from gatepost.surfaces.cli.page import Page
from gatepost.system.diagnosis import report_uncaught
from gatepost.system.lineage import lineage
from gatepost.work.commits import judge
from gatepost.work.githook import MESSAGE, permit_file
from gatepost.work.guards.fixes import add_trailer


def main(name: str, argument: str) -> int:
    """The argument is the message's file, or the lines of the ref transaction."""
    git = next(
        (
            process
            for process in lineage(os.getppid())
            if process.argv and os.path.basename(process.argv[0]) == "git"
        ),
        None,
    )
    if git is None or not judge.is_git_commit(git.argv):
        return Exit.DONE
    app = App(Path.cwd(), dict(os.environ))
    session = app.caller.session
    if not session or not permit_file(app.clone, session).exists():
        return Exit.DONE
    try:
        problem = _act(app, session, name, argument) if is_on(app) else None
    except GatepostError as error:
        problem = error.problem
    if problem:
        Page(sys.stderr).problem(
            Problem(problem.code, f"Gatepost stopped this commit. {problem.message}", problem.next)
        )
    return Exit.FAILED if problem else Exit.DONE


def _act(app: App, session: str, name: str, argument: str) -> Problem | None:
    with checkout(app) as here:
        if name == MESSAGE:
            record = here.ledger.session(session)
            if record.is_bound and here.policy.guards.trailer and not here.under_way:
                add_trailer(app.clone.git, Path(argument), record.work)
            return None
        commit = judge.new_commit(argument)
        return judge.commit_problem(here, session, commit) if commit else None


if __name__ == "__main__":
    report_uncaught()
    sys.exit(main(*sys.argv[1:3]))
