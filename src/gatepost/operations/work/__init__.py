"""The operations for the work gate."""
