"""The command lines with which hosts call Gatepost. They are in users' settings, so old ones have to keep working."""

import os
import re
import shlex
import sys

from gatepost import hook_client

HOOK = os.path.join(os.path.dirname(hook_client.__file__), "hook.py")
PROGRAM = (sys.executable, "-E", "-P", "-m", "gatepost")
STATUS_LINE = "status-line"  # in place of a host's name
HOST_TIMEOUT = hook_client.DEADLINE + 2 * hook_client.SILENCE


def hook_argv(verb: str) -> list[str]:
    return [sys.executable, "-I", "-S", HOOK, verb]


def hook_command(verb: str) -> str:
    return "exec " + shlex.join(hook_argv(verb))


def is_hook_command(command: object) -> bool:
    """Also that of another installation, which is then ours to replace."""
    arguments = command.partition(" -I -S ")[2] if isinstance(command, str) else ""
    return re.search(r"/gatepost/hook\.py'? ", arguments) is not None
