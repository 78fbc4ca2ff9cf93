"""Brings goals up to date with what was published outside a run of the queue."""

from gatepost.app import App
from gatepost.landing.publish.late_pushes import notice_late_arrivals
from gatepost.ledger.clone.goals import Goals


def refresh_proposals(app: App, ledger: Goals) -> None:
    """Notice late pushes and merged review branches, as far as this clone has fetched."""
    notice_late_arrivals(app.clone, ledger, most=10)
    if ledger.proposed():
        from gatepost.operations.landing import queue  # loads tree-sitter

        queue.look_at_proposals(app)
