"""What a repository has to tell an agent. It takes one listing and one read, whatever the repository's size."""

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
    languages: tuple[str, ...] = ()
    trusted: bool = (
        False  # `gatepost init` has run; until then, nothing more than its languages is learnt
    )
    layer: ContextLayer = ContextLayer(Owner.PROJECT, PROJECT, PROJECT, {})
    instructions: Mapping[str, str] = field(default_factory=dict)
    domain: Mapping[str, str] = field(default_factory=dict)
    names: tuple[str, ...] = ()  # of the files in the folders that were looked at


def read_project(files: Files, *, trusted: bool = True) -> ProjectContext:
    known = knowledge()
    folders = [
        *(f"{it}/" for it in (*known.decisions, *known.workspaces)),
        *(PROJECT + it for it in FOLDERS),
    ]
    names = files.names(["", PROJECT, ".claude/", *folders])
    members = _members(names)
    if len(names) >= MOST_ENTRIES:  # the listing may be cut short, so what matters is tried by name
        names = sorted({*names, *known.instruction_files, DOMAIN_FILE, PROJECT})
        members = ["", *members]
    manifests = [member + it for member in members for it in known.manifests]
    if not trusted:
        return ProjectContext(_languages(names, files.read(manifests)))

    instructions = sorted(known.instruction_files.intersection(names))
    domain = sorted(filter(DOMAIN.fullmatch, names), key=len)
    inside = [it.removeprefix(PROJECT) for it in names if it.startswith(PROJECT)]
    own = [PROJECT + it for it in paths_to_read(inside)] if inside else []
    texts = files.read([*instructions, *domain, *own, *manifests])

    def found(paths: Iterable[str], prefix: str = "") -> dict[str, str]:
        return {it.removeprefix(prefix): texts[it] for it in paths if it in texts}

    return ProjectContext(
        languages=_languages(names, found(manifests)),
        trusted=True,
        layer=ContextLayer(Owner.PROJECT, PROJECT, PROJECT, found(own, PROJECT)),
        instructions=found(instructions),
        domain=found(domain),
        names=tuple(names),
    )


def _members(names: Iterable[str]) -> list[str]:
    """The folders that may hold a project of their own."""
    known = knowledge()
    folders = (it[:-1].split("/") for it in names if it.endswith("/") and not it.startswith("."))
    members = (
        it
        for it in folders
        if it[-1] not in known.not_projects and (len(it) == 1 or it[0] in known.workspaces)
    )
    return ["/".join(it) + "/" for it in sorted(members, key=len)[:_MOST_MEMBERS]]


def _languages(names: Iterable[str], manifests: Collection[str]) -> tuple[str, ...]:
    found = {it for it in names if "/" not in it} | {it.rpartition("/")[2] for it in manifests}
    return tuple(
        name
        for name, language in knowledge().languages.items()
        if any(it in language.manifests or it.endswith(language.suffixes) for it in found)
    )
