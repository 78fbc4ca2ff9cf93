"""Back up the goals and their history, or move them between SQLite and PostgreSQL."""

from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.goals import goals, local_goals
from gatepost.core.goal import AUTHORING, GATES, Goal, Step
from gatepost.ledger import archive
from gatepost.operations import Who, operation

Local = Annotated[bool, "Use this clone's SQLite ledger, although a fleet's database is set."]


class Moved(Struct, frozen=True):
    file: str
    goals: int
    entries: int


@operation("ledger export", Who.OPERATOR, local=True)
def export(app: App, file: Annotated[str, "Where to write."], *, local: Local = False) -> Moved:
    """Write every goal and all history to one file, as they are at one moment."""
    return Moved(file, *archive.write(local_goals(app) if local else goals(app), app.cwd / file))


@operation("ledger import", Who.OPERATOR, local=True)
def import_(app: App, file: Annotated[str, "What `ledger export` wrote."], *, local: Local = False) -> Moved:
    """Fill an empty ledger from an export, whole or not at all. A fleet takes up the unfinished goals."""
    read = archive.read(app.cwd / file)
    ledger = local_goals(app) if local else goals(app)
    ledger.require_empty()
    if not local:
        _share(app, [goal for goal in read.goals if goal.step in (Step.BACKLOG, *AUTHORING, *GATES, Step.FAILED)])
    ledger.restore(read.goals, read.rows)
    return Moved(file, len(read.goals), len(read.rows))


def _share(app: App, unfinished: list[Goal]) -> None:
    from gatepost.app.landing import landing_gate
    from gatepost.core.error import GatepostError

    gate = landing_gate(app)
    for goal in unfinished:
        for change in filter(None, (goal.source, goal.candidate)):
            try:
                if gate.fleet.spread and app.git.resolve(change.commit):
                    gate.fleet.share(gate, goal, change)
            except GatepostError as error:
                if error.code != "secret":
                    raise
