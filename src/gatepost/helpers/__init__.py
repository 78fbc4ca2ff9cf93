"""Helpers: capacity for the agent that coordinates, and never authority.

A helper is run by its session's host (`hosted`) or by Gatepost (`delegated`). Either way it is a record in the `store`,
the `gate` holds each of its calls to its role's `limits`, and its result has to fit one of the `contracts`.
"""
