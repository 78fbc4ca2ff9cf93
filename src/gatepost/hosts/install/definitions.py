"""Gatepost's helpers in each host's own format. A definition narrows the tools; the gate holds the role's limits."""

import json
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from gatepost.core.calls.gate import SERVER
from gatepost.core.digest import digest
from gatepost.core.staffing import Role
from gatepost.hosts.install.parts import OwnedFile

_CHECKSUM_LINE = "# Gatepost keeps this file up to date until you edit it. Checksum: {}\n"
_CHECKSUM = re.compile(re.escape(_CHECKSUM_LINE).replace(r"\{\}", "([0-9a-f]+)"))


def definitions(host: str, folder: Path) -> list[OwnedFile]:
    suffix, render = _FORMATS[host]
    paths = {role: folder / "agents" / f"{role.kind}.{suffix}" for role in Role}
    return [
        OwnedFile("helper", paths[it], _with_checksum(render(it)), needed=False, editable=True)
        for it in Role
    ]


def is_unedited(text: str) -> bool:
    line = _CHECKSUM.search(text)
    return line is not None and line[1] == _checksum(text.replace(line[0], "", 1))


def _checksum(text: str) -> str:
    return digest(text.encode())[:16]


def _with_checksum(text: str) -> str:
    """The comment goes on the second line, which is inside the front matter."""
    first, _, rest = text.partition("\n")
    return f"{first}\n{_CHECKSUM_LINE.format(_checksum(text))}{rest}"


def _ours(role: Role) -> list[str]:
    leading = (
        ["delegate", "helper_report", "helper_answer", "helper_stop"] if role.can.spawns else []
    )
    return ["yield", "helper_ask", "helper_progress", *leading]


def _chosen(role: Role, reading: list[str], web: list[str], writing: list[str]) -> list[str]:
    return [*reading, *(web if role.can.web else []), *(writing if role.can.writes else [])]


def _markdown(role: Role, fields: Mapping[str, object]) -> str:
    """JSON is YAML too."""
    named = {"name": role.kind, "description": role.can.description, **fields}
    front = "".join(f"{key}: {json.dumps(value)}\n" for key, value in named.items())
    return f"---\n{front}---\n\n{role.brief('tools')}\n"


def _claude(role: Role) -> str:
    tools = _chosen(
        role,
        ["Read", "Grep", "Glob", "Bash"],
        ["WebFetch", "WebSearch"],
        ["Edit", "Write", "NotebookEdit"],
    )
    tools += [f"mcp__{SERVER}__{it}" for it in _ours(role)]
    model = role.can.models["claude"]
    return _markdown(role, {"tools": ", ".join(tools), "model": model, "effort": role.can.effort})


def _codex(role: Role) -> str:
    fields = {
        "name": role.kind,
        "description": role.can.description,
        "model_reasoning_effort": role.can.effort.replace("max", "xhigh"),
        "developer_instructions": role.brief("tools"),
    }
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())


def _gemini(role: Role) -> str:
    reading = ["read_file", "grep_search", "glob", "list_directory", "run_shell_command"]
    tools = _chosen(role, reading, ["web_fetch", "google_web_search"], ["write_file", "replace"])
    tools += [f"mcp_{SERVER}_{it}" for it in _ours(role)]
    return _markdown(role, {"tools": tools, "model": role.can.models["gemini"]})


def _opencode(role: Role) -> str:
    """It only takes tools away, so that the user's own permissions still stand."""
    denied = [
        "task",
        *([] if role.can.writes else ["edit"]),
        *([] if role.can.web else ["webfetch", "websearch"]),
    ]
    return _markdown(role, {"mode": "subagent", "permission": dict.fromkeys(denied, "deny")})


_FORMATS: dict[str, tuple[str, Callable[[Role], str]]] = {
    "claude": ("md", _claude),
    "codex": ("toml", _codex),
    "gemini": ("md", _gemini),
    "opencode": ("md", _opencode),
}
