"""The goals alone, for operations that run no gate and must start quickly."""

from functools import partial

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.core.goals.goal import Goal
from gatepost.landing.goals.withheld import release_when_ended
from gatepost.landing.publish.late_pushes import notice_late_arrivals
from gatepost.ledger import Database
from gatepost.ledger.clone.goals import Goals


def goals(app: App) -> Goals:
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


def refresh_proposals(app: App, ledger: Goals) -> None:
    """Notice late pushes, and review branches that have been merged, as far as this clone has fetched."""
    notice_late_arrivals(app.clone, ledger, most=10)
    if ledger.proposed():
        from gatepost.app.landing import landing_gate
        from gatepost.landing.publish.integration import review_proposals

        gate = landing_gate(app)
        review_proposals(gate, gate.target.last_seen())
