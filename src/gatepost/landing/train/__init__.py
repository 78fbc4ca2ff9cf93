"""Scheduling: which goals are worked on now, and in which order their candidates land."""
