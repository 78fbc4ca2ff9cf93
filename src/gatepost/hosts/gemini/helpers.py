"""Gatepost's helpers as Gemini CLI's subagents."""

from gatepost.core.calls.gate import SERVER
from gatepost.core.staffing import Role
from gatepost.hosts.settings.definitions import markdown, own_tools


def definition(role: Role) -> str:
    """Return the text of the file that defines a role."""
    tools = ["read_file", "grep_search", "glob", "list_directory", "run_shell_command"]
    if role.can.web:
        tools += ["web_fetch", "google_web_search"]
    if role.can.writes:
        tools += ["write_file", "replace"]
    tools += [f"mcp_{SERVER}_{tool}" for tool in own_tools(role)]
    return markdown(role, {"tools": tools, "model": role.can.model_on("gemini")})
