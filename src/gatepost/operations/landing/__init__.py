"""The operations for the landing gate."""
