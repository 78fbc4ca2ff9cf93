"""Back up the goals and their history, or move them between SQLite and PostgreSQL."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.app.goals import goals, local_goals
from gatepost.app.landing import landing_gate
from gatepost.landing.fleet.peers import Peers
from gatepost.ledger.clone import archive
from gatepost.operations import Changes, Who, operation

Local = Annotated[bool, "Use this clone's SQLite ledger, although a fleet's database is set."]


class Moved(Struct, frozen=True):
    """How much was exported or imported."""

    file: str
    goals: int
    entries: int


@operation("ledger export", Who.OPERATOR, Changes.MORE, local=True)
def export(app: App, file: Annotated[str, "Where to write."], *, local: Local = False) -> Moved:
    """Write every goal and all history to one file, as they are at one moment."""
    return Moved(file, *archive.write(local_goals(app) if local else goals(app), app.cwd / file))


@operation("ledger import", Who.OPERATOR, Changes.MORE, local=True)
def import_(
    app: App, file: Annotated[str, "What `ledger export` wrote."], *, local: Local = False
) -> Moved:
    """Fill an empty ledger from an export, whole or not at all. A fleet takes up the unfinished goals."""
    read = archive.read(app.cwd / file)
    ledger = local_goals(app) if local else goals(app)
    ledger.require_empty()
    if not local and (fleet := dispatch(app)):
        gate = landing_gate(app)
        for goal in read.goals:
            Peers(fleet).share_imported(gate, goal)
    ledger.restore(read.goals, read.rows)
    return Moved(file, len(read.goals), len(read.rows))
