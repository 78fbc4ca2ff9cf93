import shlex
from contextlib import closing
from functools import partial
from pathlib import Path

from gatepost.app import App
from gatepost.context.migration import Migration
from gatepost.context.migration.plan import Candidate
from gatepost.core.error import Problem
from gatepost.core.text import printable
from gatepost.ledger import Database
from gatepost.work.checkout import Checkout
from gatepost.work.commands.imported import import_work
from gatepost.work.state.depth import Depth
from gatepost.work.state.ledger import WorkLedger


def migration(app: App) -> Migration:
    """Each checkout has its own legacy files, and so its own journal."""
    state = Path(app.clone.git.text("rev-parse", "--absolute-git-dir"), "gatepost/migration")
    return Migration(app.clone.root, state, partial(_import, app))


def way_on(app: App, candidate: Candidate, backup: Path) -> list[str]:
    """The commands that carry on from imported work."""
    papers = [shlex.quote(printable(str(backup / it))) for it in candidate.papers]
    return [
        *([] if app.governed else ["gatepost init"]),
        _opening(candidate),
        *(f"gatepost work plan --file {it}" for it in papers[:1] if candidate.planned),
        f"gatepost work abandon {candidate.id}",
    ]


def _opening(candidate: Candidate) -> str:
    return f"gatepost work open {shlex.quote(candidate.title)} --depth {_depth(candidate)}"


def _depth(candidate: Candidate) -> Depth:
    return Depth.PLANNED if candidate.planned else Depth.DIRECT


def _import(app: App, candidate: Candidate) -> None:
    message = (
        f"Work {candidate.id} was imported from {candidate.checkpoint}, and nothing that GedPi recorded counts as "
        "approved or verified. Open new work to carry it on, and abandon this."
    )
    bar = Problem(candidate.failed_evidence, message, _opening(candidate))
    with closing(Database(app.clone.ledger_file, "work", "undo")) as database:
        place = Checkout(app.clone, app.policy, WorkLedger(database))
        import_work(place, candidate.id, candidate.title, _depth(candidate), bar)
