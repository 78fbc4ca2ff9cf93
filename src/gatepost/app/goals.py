"""The goals alone, for operations that run no gate and must start quickly."""

from gatepost.app import App
from gatepost.app.fleet import dispatch
from gatepost.ledger import Database
from gatepost.ledger.goals import Goals


def goals(app: App) -> Goals:
    app.clone.require_initialised()
    fleet = dispatch(app)
    return Goals(fleet.ledger.store, fleet.changed) if fleet else local_goals(app)


def local_goals(app: App) -> Goals:
    app.clone.require_initialised()
    return Goals(Database(app.clone.ledger_file, "goals"))


def refresh_proposals(app: App, ledger: Goals) -> None:
    """Notice the review branches that have been merged, as far as this clone has fetched."""
    if ledger.proposed():
        from gatepost.app.landing import landing_gate
        from gatepost.landing.integration import review_proposals

        gate = landing_gate(app)
        review_proposals(gate, gate.target.last_seen())
