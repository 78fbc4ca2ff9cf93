"""Brings goals up to date with what was published outside a run of the queue."""

from gatepost.app import App
from gatepost.app.landing import landing_gate
from gatepost.landing.publish.integration import review_proposals
from gatepost.landing.publish.late_pushes import notice_late_arrivals
from gatepost.ledger.clone.goals import Goals


def refresh_proposals(app: App, ledger: Goals) -> None:
    """Notice late pushes and merged review branches, as far as this clone has fetched."""
    notice_late_arrivals(app.clone, ledger, most=10)
    if ledger.proposed():
        context = landing_gate(app)
        review_proposals(context, context.target.last_seen())
