"""`gatepost skills`: lists and imports skills."""

from pathlib import Path
from typing import Annotated

from msgspec import Struct

from gatepost.app import App
from gatepost.app.context import sources
from gatepost.context.layers import PROJECT
from gatepost.context.memory import MemoryScope
from gatepost.context.skills import SkillOrigin, import_skill
from gatepost.core.text import printable
from gatepost.operations import Changes, Who, operation


class ListedSkill(Struct, frozen=True):
    """A skill, and where it came from."""

    name: str
    provenance: SkillOrigin
    description: str
    file: str
    source: str


class Skills(Struct, frozen=True):
    """The skills that agents are told of."""

    skills: tuple[ListedSkill, ...]


class Added(Struct, frozen=True):
    """A skill that was imported, and the folder of its copy."""

    name: str
    folder: str


@operation("skills", Who.ANYONE, Changes.NOTHING)
def skills(app: App) -> Skills:
    """List the skills that agents are told of, and where each came from."""
    return Skills(
        tuple(
            ListedSkill(skill.name, skill.provenance, skill.description, skill.file, skill.source)
            for skill in sources(app).skills
        )
    )


@operation("skills add", Who.OPERATOR, Changes.MORE)
def add(
    app: App,
    folder: Annotated[str, "A folder with a SKILL.md in it."],
    *,
    scope: Annotated[
        MemoryScope, "For this project, or for you in every project."
    ] = MemoryScope.PROJECT,
) -> Added:
    """Import a copy of a skill."""
    if scope is MemoryScope.PROJECT:
        app.clone.require_initialised()
    layer = app.clone.root / PROJECT if scope is MemoryScope.PROJECT else app.places.config
    name = import_skill(app.cwd / Path(folder).expanduser(), layer, app.places.home)
    return Added(name, printable(str(layer / "skills" / name)))
