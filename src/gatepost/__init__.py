"""Three gates around coding agents: each tool call, each commit, each merge."""
