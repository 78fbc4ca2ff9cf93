"""Helpers: capacity for the agent that coordinates, and never authority."""
