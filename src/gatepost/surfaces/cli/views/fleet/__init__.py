"""The views for a fleet and its ledger."""
