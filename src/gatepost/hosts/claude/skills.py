"""A skill with `context: fork` starts a helper without any call of the Agent tool."""

import os
import re
from collections.abc import Iterator
from glob import escape
from pathlib import Path

_FRONT_MATTER = re.compile(r"\s*---(.*?)^---", re.DOTALL | re.MULTILINE)
_DEFAULT = "general-purpose"


def helper_of(skill: str, cwd: Path, folder: Path) -> str:
    """The kind of helper that it starts, or nothing. A skill that is built in, and so cannot be read, may start one."""
    kinds = [
        _helper(file)
        for file in _definitions(skill.removeprefix("/"), cwd, folder)
        if os.path.isfile(file)
    ]
    return max(kinds, default=_DEFAULT)


def _definitions(skill: str, cwd: Path, folder: Path) -> Iterator[Path]:
    if not re.fullmatch(r"\w[\w.:-]{0,200}", skill):
        return
    plugin, _, name = skill.rpartition(":")
    for root in (folder, *(parent / ".claude" for parent in (cwd, *cwd.parents))):
        yield root / "skills" / skill / "SKILL.md"
        yield root / "commands" / f"{skill.replace(':', '/')}.md"
    if plugin:
        for version in folder.glob(f"plugins/cache/*/{escape(plugin)}/*"):
            yield version / "skills" / name / "SKILL.md"
            yield version / "commands" / f"{name}.md"


def _helper(definition: Path) -> str:
    front = _FRONT_MATTER.match(definition.read_text("utf-8-sig", "replace"))
    fields = dict(
        re.findall(
            r"""^["']?(context|agent)["']?\s*:\s*["']?([\w:-]+)""", front[1] if front else "", re.M
        )
    )
    return fields.get("agent", _DEFAULT) if fields.get("context") == "fork" else ""
