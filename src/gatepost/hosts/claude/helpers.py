"""Gatepost's helpers as Claude Code's subagents."""

from gatepost.core.calls.gate import SERVER
from gatepost.core.staffing import Role
from gatepost.hosts.settings.definitions import markdown


def definition(role: Role) -> str:
    """Return the text of the file that defines a role."""
    tools = ["Read", "Grep", "Glob", "Bash"]
    if role.can.web:
        tools += ["WebFetch", "WebSearch"]
    if role.can.writes:
        tools += ["Edit", "Write", "NotebookEdit"]
    tools.append(f"mcp__{SERVER}")  # as a whole, since this list goes into every request
    model = role.can.model_on("claude")
    return markdown(role, {"tools": ", ".join(tools), "model": model, "effort": role.can.effort})
