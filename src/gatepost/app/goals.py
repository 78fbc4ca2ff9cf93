"""The goals alone, for operations that run no gate and must start quickly."""

from gatepost.app import App
from gatepost.ledger.goals import Goals


def goals(app: App) -> Goals:
    app.clone.require_initialised()
    return Goals(app.clone.ledger_file)


def refresh_proposals(app: App, ledger: Goals) -> None:
    """Notice the review branches that have been merged, as far as this clone has fetched."""
    if ledger.proposed():
        from gatepost.app.landing import landing_gate
        from gatepost.landing.integration import review_proposals

        gate = landing_gate(app)
        review_proposals(gate, gate.target.last_seen())
