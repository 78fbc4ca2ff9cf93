"""Cursor, which runs the hooks that were installed for Claude Code."""
