"""The effects of a call to an MCP server's tool.

A hook is not shown a tool's annotations, so `tools` tells what a tool does from its name, and from
what servers.toml knows of the popular servers. `arguments` then follows what the call hands to the
tool, through the same analysis that a command gets: shell text, SQL, paths, branches and addresses.
`effects` puts the two together.
"""
