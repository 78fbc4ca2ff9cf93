"""Opens the ledger of goals, with what has to follow each change of a goal."""

from functools import partial

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.core.goals.goal import Goal
from gatepost.landing.goals.withheld import release_when_ended
from gatepost.ledger import Database
from gatepost.ledger.clone.goals import Goals


def goals(app: App) -> Goals:
    """Open the fleet's goals if there is a fleet, or else the clone's."""
    app.clone.require_initialised()
    fleet = dispatch(app)
    if fleet is None:
        return local_goals(app)

    def changed(ledger: Goals, old: Goal | None, new: Goal) -> None:
        fleet.changed(ledger, old, new)
        release_when_ended(app.clone, ledger, old, new)

    return Goals(fleet.ledger.store, changed)


def local_goals(app: App) -> Goals:
    app.clone.require_initialised()
    return Goals(Database(app.clone.ledger_file, "goals"), partial(release_when_ended, app.clone))
