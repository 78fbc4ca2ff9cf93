"""The name by which 0.1.0 starts a background job. Its MCP server runs on in a session that outlasts the upgrade."""

import sys

from gatepost.surfaces.background import main

if __name__ == "__main__":
    main(*sys.argv[1:])
