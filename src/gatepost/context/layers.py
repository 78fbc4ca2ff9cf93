"""Where context comes from.

Like policy, it has a layer for the package, an organisation, the user and the project.
"""

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from gatepost.context.files import Folder
from gatepost.core.data import PACKAGE

PACKAGED = PACKAGE / "context/packaged"
PROJECT = ".gatepost/"

# What a layer's folder may hold.
FOLDERS = ("guidance/", "languages/", "skills/")
MEMORY = "memory.md"
SKILL = "SKILL.md"
IMPORTED = ".imported-from"  # beside a SKILL.md


class Owner(StrEnum):
    """Whose a layer is."""

    PACKAGE = "gatepost"
    ORGANISATION = "organisation"
    USER = "user"
    PROJECT = "project"


class ContextLayer(Struct, frozen=True):
    """The guidance, memory and skills in one folder."""

    owner: Owner
    label: str  # starts the name of each part that comes from it
    location: str  # its folder, as that is shown
    texts: Mapping[str, str]  # by the path from there


def read_layer(folder: Path, owner: Owner, label: str) -> ContextLayer:
    files = Folder(folder)
    paths = list(paths_to_read(files.names(FOLDERS)))
    return ContextLayer(owner, f"{label}:", f"{folder}/", files.read(paths))


def paths_to_read(names: Iterable[str]) -> Iterator[str]:
    """Yield the files of a layer, given the names that lie directly in its folders."""
    yield MEMORY
    for name in names:
        folder, _, entry = name.partition("/")
        if folder in ("guidance", "languages") and entry.endswith(".md"):
            yield name
        elif folder == "skills" and entry:
            yield from (f"{name.rstrip('/')}/{file}" for file in (SKILL, IMPORTED))
