"""Where context comes from. The package, an organisation, the user and the project each have a shelf."""

import re
from collections.abc import Iterable, Iterator, Mapping
from enum import StrEnum
from pathlib import Path

from msgspec import Struct

from gatepost.context.files import MOST_ENTRIES, Files, Folder
from gatepost.context.knowledge import knowledge

PACKAGED = Path(__file__).with_name("packaged")
PROJECT = ".gatepost/"
MEMORY = "memory.md"
IMPORTED = ".imported-from"  # in a skill's folder
DOMAIN = re.compile(r"CONTEXT(\.[\w-]+)?\.md")
_MOST_MEMBERS = 40


class Owner(StrEnum):
    PACKAGE = "gatepost"
    ORGANISATION = "organisation"
    USER = "user"
    PROJECT = "project"


class Shelf(Struct, frozen=True):
    owner: Owner
    label: str  # starts the name of each part that comes from it
    location: str  # how a path on it is shown
    texts: Mapping[str, str]

    def under(self, folder: str) -> dict[str, str]:
        return {path.removeprefix(folder): text for path, text in self.texts.items() if path.startswith(folder)}


class Project(Struct, frozen=True):
    shelf: Shelf
    instructions: Mapping[str, str]
    domain: Mapping[str, str]
    names: tuple[str, ...]  # of the files in the folders that were looked at
    languages: tuple[str, ...]
    trusted: bool  # `gatepost init` has run, so its own files may be given to agents


NO_PROJECT = Project(Shelf(Owner.PROJECT, PROJECT, PROJECT, {}), {}, {}, (), (), trusted=False)


def shelf_in(folder: Path, owner: Owner, label: str) -> Shelf:
    files = Folder(folder)
    names = files.names(["guidance/", "languages/", "skills/"])
    return Shelf(owner, f"{label}:", f"{folder}/", files.read(list(_shelved(names, ""))))


def project_in(files: Files, *, trusted: bool = True) -> Project:
    """One listing and one read, whatever the size of the repository. Without trust, only its languages are learnt."""
    known = knowledge()
    folders = [*known.decisions, *known.workspaces, *(PROJECT + it for it in ("guidance", "languages", "skills"))]
    names = files.names(["", PROJECT, ".claude/", *(f"{it}/" for it in folders)])
    instructions = {*known.instructions, *(it for host in known.hosts.values() for it in host.loads)}
    members = _members(names)
    if len(names) >= MOST_ENTRIES:  # the listing may be cut short, so what matters is tried by name
        names, members = sorted({*names, *instructions, "CONTEXT.md", PROJECT}), ["", *members]
    domain = sorted(filter(DOMAIN.fullmatch, names), key=len) if trusted else []
    shelved = list(_shelved(names, PROJECT)) if trusted and PROJECT in names else []
    guides = [it for it in names if it in instructions] if trusted else []
    manifests = [it for signs in known.languages.values() for it in signs.manifests]
    nested = [member + it for member in members for it in manifests]
    texts = files.read([*guides, *domain, *shelved, *nested])

    def of(paths: Iterable[str], prefix: str = "") -> dict[str, str]:
        return {it.removeprefix(prefix): texts[it] for it in paths if it in texts}

    found = {it for it in names if "/" not in it} | {it.rpartition("/")[2] for it in of(nested)}
    languages = (
        name
        for name, signs in known.languages.items()
        if any(it in signs.manifests or it.endswith(signs.suffixes) for it in found)
    )
    shelf = Shelf(Owner.PROJECT, PROJECT, PROJECT, of(shelved, PROJECT))
    return Project(shelf, of(guides), of(domain), tuple(names) if trusted else (), tuple(languages), trusted)


def _shelved(names: Iterable[str], prefix: str) -> Iterator[str]:
    yield prefix + MEMORY
    for name in names:
        if name.startswith((f"{prefix}guidance/", f"{prefix}languages/")) and name.endswith(".md"):
            yield name
        elif name.startswith(f"{prefix}skills/") and name != f"{prefix}skills/":
            yield from (f"{name.rstrip('/')}/{it}" for it in ("SKILL.md", IMPORTED))


def _members(names: Iterable[str]) -> list[str]:
    known = knowledge()
    folders = (it[:-1].split("/") for it in names if it.endswith("/") and not it.startswith("."))
    members = (it for it in folders if it[-1] not in known.not_projects and (len(it) == 1 or it[0] in known.workspaces))
    return ["/".join(it) + "/" for it in sorted(members, key=len)[:_MOST_MEMBERS]]
