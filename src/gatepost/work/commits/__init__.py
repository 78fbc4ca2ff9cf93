"""Holding an agent's commit to the tree that was verified."""
