from collections.abc import Iterator
from contextlib import closing, contextmanager

from gatepost.app import App
from gatepost.ledger import Database
from gatepost.work.snapshot import Snapshots
from gatepost.work.undo import Checkpoints


@contextmanager
def checkpoints(app: App) -> Iterator[Checkpoints]:
    settings = app.clone.policy.undo  # first, so that nothing is written to a clone that has not opted in
    with closing(Database(app.clone.ledger_file, "undo")) as database:
        yield Checkpoints(Snapshots(app.clone), database, settings)
