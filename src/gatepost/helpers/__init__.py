"""Helpers: capacity for the agent that coordinates, and never authority.

A helper is run by its session's host, or by Gatepost. Read the package in this order:

- `records`, `store`: what is kept of a helper, and the lease that gives a checkout one writer
- `limits`, `gate`: what a role may not do, and the gate that holds each call to that
- `contracts`, `reports`: what a result must hold, and what the parent is shown
- `hosted`: the life of a helper that a host runs
- `delegated/`: the life of a helper that Gatepost runs
- `parents`, `conversation`, `peers`: who may speak to whom

The roles are in `core/staffing.py`, since the hosts' installers need them too.
"""
