"""Gatepost's helpers as OpenCode's subagents."""

from gatepost.core.staffing import Role
from gatepost.hosts.settings.definitions import markdown


def definition(role: Role) -> str:
    """Return the text of the file that defines a role.

    The file only takes tools away, so that the user's own permissions still stand.
    """
    denied = ["task"]
    if not role.can.writes:
        denied += ["edit"]
    if not role.can.web:
        denied += ["webfetch", "websearch"]
    return markdown(role, {"mode": "subagent", "permission": dict.fromkeys(denied, "deny")})
