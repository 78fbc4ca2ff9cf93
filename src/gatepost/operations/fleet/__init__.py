"""The operations for a fleet and its ledger."""
