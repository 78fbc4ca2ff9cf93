"""Agents that write: a commit from a request, or the resolution of a conflict.

`authoring.py` plans, and `writing.py` has the change made. `agent_steps.py` runs them and records
their errors. `conflicts.py` brings in the resolver.
"""
