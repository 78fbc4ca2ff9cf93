"""Helpers that Gatepost runs.

`dispatch` starts a process for each, in which the `runner` runs its agent.
"""
