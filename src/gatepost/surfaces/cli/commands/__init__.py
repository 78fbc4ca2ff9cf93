"""The commands that are written by hand, most because they start a surface.

Each module has a click `command`, under `@declared`, and a row in operations/table.py.
"""
