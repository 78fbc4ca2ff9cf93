"""What a repository has to tell an agent.

It takes one listing and one read, whatever the repository's size.
"""

import re
from collections.abc import Collection, Iterable, Mapping

from msgspec import Struct, field

from gatepost.context.files import MOST_ENTRIES, Files
from gatepost.context.knowledge import knowledge
from gatepost.context.layers import FOLDERS, PROJECT, ContextLayer, Owner, paths_to_read

DOMAIN_FILE = "CONTEXT.md"
DOMAIN = re.compile(r"CONTEXT(\.[\w-]+)?\.md")
_MOST_MEMBERS = 40


class ProjectContext(Struct, frozen=True):
    """What was read of a repository. Until `gatepost init` has run, that is only its languages."""

    languages: tuple[str, ...] = ()
    trusted: bool = False
    layer: ContextLayer = ContextLayer(Owner.PROJECT, PROJECT, PROJECT, {})
    instructions: Mapping[str, str] = field(default_factory=dict)
    domain: Mapping[str, str] = field(default_factory=dict)
    names: tuple[str, ...] = ()  # of the files in the folders that were looked at


def read_project(files: Files, *, trusted: bool = True) -> ProjectContext:
    """Read a repository's languages and, if it is trusted, its instructions and documents."""
    known = knowledge()
    folders = [
        *(f"{folder}/" for folder in (*known.decisions, *known.workspaces)),
        *(PROJECT + folder for folder in FOLDERS),
    ]
    folders += sorted({name[: name.rfind("/") + 1] for name in known.instruction_files} - {""})
    names = files.names(["", PROJECT, *folders])
    members = _members(names)
    if len(names) >= MOST_ENTRIES:  # the listing may be cut short, so what matters is tried by name
        names = sorted({*names, *known.instruction_files, DOMAIN_FILE, PROJECT})
        members = ["", *members]
    manifests = [member + manifest for member in members for manifest in known.manifests]
    if not trusted:
        return ProjectContext(_languages(names, files.read(manifests)))

    instructions = sorted(known.instruction_files.intersection(names))
    domain = sorted(filter(DOMAIN.fullmatch, names), key=len)
    inside = [name.removeprefix(PROJECT) for name in names if name.startswith(PROJECT)]
    own = [PROJECT + path for path in paths_to_read(inside)] if inside else []
    texts = files.read([*instructions, *domain, *own, *manifests])

    def found(paths: Iterable[str], prefix: str = "") -> dict[str, str]:
        return {path.removeprefix(prefix): texts[path] for path in paths if path in texts}

    return ProjectContext(
        languages=_languages(names, found(manifests)),
        trusted=True,
        layer=ContextLayer(Owner.PROJECT, PROJECT, PROJECT, found(own, PROJECT)),
        instructions=found(instructions),
        domain=found(domain),
        names=tuple(names),
    )


def _members(names: Iterable[str]) -> list[str]:
    """Return the folders that may hold a project of their own."""
    known = knowledge()
    folders = (
        name[:-1].split("/") for name in names if name.endswith("/") and not name.startswith(".")
    )
    members = (
        steps
        for steps in folders
        if steps[-1] not in known.not_projects and (len(steps) == 1 or steps[0] in known.workspaces)
    )
    return ["/".join(steps) + "/" for steps in sorted(members, key=len)[:_MOST_MEMBERS]]


def _languages(names: Iterable[str], manifests: Collection[str]) -> tuple[str, ...]:
    files = {name for name in names if "/" not in name}
    files |= {path.rpartition("/")[2] for path in manifests}
    return tuple(
        name
        for name, language in knowledge().languages.items()
        if any(file in language.manifests or file.endswith(language.suffixes) for file in files)
    )
