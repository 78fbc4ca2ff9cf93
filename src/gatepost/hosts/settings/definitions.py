"""The files that define Gatepost's helpers for a host, whose own folder supplies the format.

A definition only narrows the tools. The gate holds the role's limits.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

from gatepost.core.digest import digest
from gatepost.core.staffing import Role
from gatepost.hosts.settings.parts import OwnedFile

_CHECKSUM_LEAD = "# Gatepost keeps this file up to date until you edit it. Checksum: "


def definitions(folder: Path, suffix: str, render: Callable[[Role], str]) -> list[OwnedFile]:
    """Return one file in `folder` for each role."""
    files = []
    for role in Role:
        path = folder / f"{role.kind}{suffix}"
        text = _with_checksum(render(role))
        files.append(OwnedFile("helper", path, text, needed=False, editable=True))
    return files


def is_unedited(text: str) -> bool:
    """Return whether a definition still matches the checksum in it."""
    before, _, rest = text.partition(_CHECKSUM_LEAD)
    checksum, _, after = rest.partition("\n")
    return checksum == _checksum(before + after)


def own_tools(role: Role) -> list[str]:
    """Return the tools of Gatepost's MCP server that a role needs."""
    tools = ["yield", "helper_ask", "helper_progress"]
    if role.can.spawns:
        tools += ["delegate", "helper_report", "helper_answer", "helper_stop"]
    return tools


def markdown(role: Role, fields: Mapping[str, object]) -> str:
    """Return the role's brief under YAML front matter, whose values are written as JSON."""
    named = {"name": role.kind, "description": role.can.description, **fields}
    front_matter = "".join(f"{key}: {json.dumps(value)}\n" for key, value in named.items())
    return f"---\n{front_matter}---\n\n{role.brief('tools')}\n"


def _checksum(text: str) -> str:
    return digest(text.encode())[:16]


def _with_checksum(text: str) -> str:
    """Add the checksum as the second line, which is inside the front matter."""
    first, _, rest = text.partition("\n")
    return f"{first}\n{_CHECKSUM_LEAD}{_checksum(text)}\n{rest}"
