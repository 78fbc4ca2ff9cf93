"""A skill with `context: fork` starts a helper without any call of the Agent tool."""

import os
import re
from collections.abc import Iterator
from glob import escape
from pathlib import Path

_FRONT_MATTER = re.compile(r"\s*---(.*?)^---", re.DOTALL | re.MULTILINE)
_FIELD = re.compile(r"""^["']?(context|agent)["']?\s*:\s*["']?([\w:-]+)""", re.MULTILINE)
_DEFAULT = "general-purpose"


def helper_of(skill: str, cwd: Path, folder: Path) -> str:
    """Return the kind of helper that a skill starts, or nothing.

    A built-in skill cannot be read, so it is taken to start one.
    """
    files = filter(os.path.isfile, _definitions(skill.removeprefix("/"), cwd, folder))
    return max(map(_helper, files), default=_DEFAULT)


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
    front_matter = _FRONT_MATTER.match(definition.read_text("utf-8-sig", "replace"))
    if front_matter is None:
        return ""
    fields: dict[str, str] = dict(_FIELD.findall(front_matter[1]))
    if fields.get("context") != "fork":
        return ""
    return fields.get("agent", _DEFAULT)
