"""Surfaces translate and print, and decide nothing.

Start with `cli/`, or with `daemon/` to follow a tool call. `mcp/` and `web/` offer the operations
as JSON, through `calls`. `escaping` makes text safe to show. Each other module is the entry point
of a process that Gatepost, git or a host starts.
"""
