import shlex
from contextlib import closing
from functools import partial
from pathlib import Path

from gatepost.app import App
from gatepost.context.migration.phases import Migration
from gatepost.context.migration.plan import Unfinished
from gatepost.core.error import Problem
from gatepost.core.text import printable
from gatepost.ledger import Database
from gatepost.work.checkout import WorkCheckout
from gatepost.work.commands.imported import import_work
from gatepost.work.state.depth import Depth
from gatepost.work.state.ledger import WorkLedger


def migration(app: App) -> Migration:
    """Each checkout has its own legacy files, and so its own journal."""
    state = Path(app.clone.git.text("rev-parse", "--absolute-git-dir"), "gatepost/migration")
    return Migration(app.clone.root, state, partial(_import, app))


def way_on(app: App, work: Unfinished, backup: Path) -> list[str]:
    """The commands that carry on from imported work. With `--file`, the backup itself would be the plan's draft."""
    papers = [shlex.quote(printable(str(backup / paper))) for paper in work.papers]
    return [
        *([] if app.initialised_clone else ["gatepost init"]),
        _opening(work),
        *(f'gatepost work plan -- "$(cat {paper})"' for paper in papers[:1] if work.planned),
        f"gatepost work abandon {work.id}",
    ]


def _opening(work: Unfinished) -> str:
    return f"gatepost work open {shlex.quote(work.title)} --depth {_depth(work)}"


def _depth(work: Unfinished) -> Depth:
    return Depth.PLANNED if work.planned else Depth.DIRECT


def _import(app: App, work: Unfinished) -> None:
    message = (
        f"Work {work.id} was imported from {work.checkpoint}, and nothing that GedPi recorded counts as "
        "approved or verified. Open new work to carry it on, and abandon this."
    )
    bar = Problem(work.failed_evidence, message, _opening(work))
    with closing(Database(app.clone.ledger_file, "work", "undo")) as database:
        checkout = WorkCheckout(app.clone, app.policy, WorkLedger(database))
        import_work(checkout, work.id, work.title, _depth(work), bar)
