"""Where context comes from. Like policy, it has a layer for the package, an organisation, the user and the project."""

from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from gatepost.context.files import Folder

PACKAGED = Path(__file__).with_name("packaged")
PROJECT = ".gatepost/"

# What a layer's folder may hold.
FOLDERS = ("guidance/", "languages/", "skills/")
MEMORY = "memory.md"
SKILL = "SKILL.md"
IMPORTED = ".imported-from"  # beside a SKILL.md


class Owner(StrEnum):
    PACKAGE = "gatepost"
    ORGANISATION = "organisation"
    USER = "user"
    PROJECT = "project"


class ContextLayer(Struct, frozen=True):
    owner: Owner
    label: str  # starts the name of each part that comes from it
    location: str  # its folder, as that is shown
    texts: Mapping[str, str]  # by the path from there


def read_layer(folder: Path, owner: Owner, label: str) -> ContextLayer:
    files = Folder(folder)
    return ContextLayer(
        owner, f"{label}:", f"{folder}/", files.read(list(paths_to_read(files.names(FOLDERS))))
    )


def paths_to_read(names: Iterable[str]) -> Iterator[str]:
    """`names` are what lies directly in a layer's folders."""
    yield MEMORY
    for name in names:
        folder, _, entry = name.partition("/")
        if folder in ("guidance", "languages") and entry.endswith(".md"):
            yield name
        elif folder == "skills" and entry:
            yield from (f"{name.rstrip('/')}/{file}" for file in (SKILL, IMPORTED))
