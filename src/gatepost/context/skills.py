"""Skills: folders with a SKILL.md, which an agent is told of and reads when one fits."""

import re
import shutil
import tempfile
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from gatepost.context.files import Editable
from gatepost.context.layers import IMPORTED, SKILL, ContextLayer, Owner
from gatepost.core.error import Exit, GatepostError
from gatepost.core.text import edit_command, printable

_NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


class SkillOrigin(StrEnum):
    """How a skill came to be here."""

    PACKAGED = "packaged"
    IMPORTED = "imported"
    WRITTEN = "user-written"


class Skill(Struct, frozen=True):
    """One SKILL.md."""

    name: str
    description: str  # without one, no agent is told of it
    provenance: SkillOrigin
    file: str
    text: str
    source: str = ""  # where it was imported from


def skills_in(layers: Iterable[ContextLayer]) -> list[Skill]:
    """Return the layers' skills. Of two with one name, the one in the earlier layer stands."""
    found: dict[str, Skill] = {}
    for layer in layers:
        for path in layer.texts:
            if path.startswith("skills/") and path.endswith(f"/{SKILL}"):
                skill = _skill(layer, path)
                found.setdefault(skill.name, skill)
    return list(found.values())


def import_skill(given: Path, layer: Path, home: Path) -> str:
    """Copy a skill into a layer, and return its name. It appears whole, and replaces nothing."""
    source = (given.parent if given.name == SKILL else given).resolve()
    name = _name_of(source)
    target = layer / "skills" / name
    if target.exists():
        raise GatepostError("exists", f"There is already a skill in {target}", "gatepost skills")
    if target.resolve().is_relative_to(source):
        message = f"{source} cannot be copied into itself. Give the skill a folder of its own."
        raise GatepostError("not-a-skill", message, "gatepost skills add FOLDER", Exit.USAGE)
    origin = Path("~", source.relative_to(home)) if source.is_relative_to(home) else source
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".import-", dir=layer) as scratch:
        draft = Path(scratch, name)
        shutil.copytree(
            source, draft, symlinks=True, ignore=shutil.ignore_patterns(".git", IMPORTED)
        )
        # as a link it would lead nowhere from here, or out of the repository
        (draft / SKILL).unlink()
        shutil.copyfile(source / SKILL, draft / SKILL)
        (draft / IMPORTED).write_text(f"{printable(str(origin))}\n", "utf-8")
        draft.rename(target)
    return name


def front_matter(text: str, field: str) -> str:
    """Return one field of a skill's front matter, or "".

    No YAML parser would do: hosts take a bare colon in a description, so many skills have one.
    """
    front = re.match(r"\s*---[ \t]*\n(.*?)^---", text[:20_000], re.DOTALL | re.MULTILINE)
    if front is None:
        return ""
    pattern = rf"^{field}[ \t]*:[ \t]*(?:[>|][+-]?[ \t]*$)?(.*(?:\n+[ \t]+.*)*)"
    value = re.search(pattern, front[1], re.MULTILINE)
    if value is None:
        return ""
    words = " ".join(value[1].split())
    if len(words) > 1 and words[0] == words[-1] and words[0] in "'\"":
        return words[1:-1]
    return words


def _skill(layer: ContextLayer, path: str) -> Skill:
    folder = path.removesuffix(f"/{SKILL}")
    text = layer.texts[path]
    source = layer.texts.get(f"{folder}/{IMPORTED}", "").strip()
    if layer.owner in (Owner.PACKAGE, Owner.ORGANISATION):
        provenance = SkillOrigin.PACKAGED
    else:
        provenance = SkillOrigin.IMPORTED if source else SkillOrigin.WRITTEN
    name = folder.removeprefix("skills/")
    description = front_matter(text, "description")
    return Skill(name, description, provenance, layer.location + path, text, source)


def _name_of(folder: Path) -> str:
    text = Editable(folder / SKILL).text if (folder / SKILL).is_file() else ""
    name = front_matter(text, "name") or folder.name
    if not front_matter(text, "description") or not _NAME.fullmatch(name) or len(name) > 64:
        message = (
            f"{folder} is not a skill. It needs a {SKILL} whose front matter has a `description`, "
            "and a `name` of lower-case words with hyphens between them."
        )
        raise GatepostError("not-a-skill", message, edit_command(folder / SKILL), Exit.USAGE)
    return name
