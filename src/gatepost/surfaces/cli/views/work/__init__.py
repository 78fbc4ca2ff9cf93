"""The views for the work gate."""
