"""Signed statements of what landed, and their audit."""
