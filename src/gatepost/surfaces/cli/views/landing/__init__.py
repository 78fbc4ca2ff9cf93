"""The views for the landing gate."""
