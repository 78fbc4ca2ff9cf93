import json
import subprocess

from tests.support.cli import PROGRAM


def call_tool(repo, name, **arguments):
    """What one of Gatepost's tools answers an agent."""
    command = [PROGRAM, "mcp", "--call", name]
    done = subprocess.run(
        command, cwd=repo.path, input=json.dumps(arguments), capture_output=True, text=True
    )
    return json.loads(json.loads(done.stdout)["text"])
