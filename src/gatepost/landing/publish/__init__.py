"""Putting a judged commit on the target, or on a branch for review."""
