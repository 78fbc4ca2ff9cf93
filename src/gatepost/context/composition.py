"""What an agent is given, and in which order. These functions are pure."""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum

from msgspec import Struct

from gatepost.context import export, facts
from gatepost.context.documents import Decisions
from gatepost.context.knowledge import knowledge
from gatepost.context.layers import MEMORY, ContextLayer, Owner
from gatepost.context.project import ProjectContext
from gatepost.context.skills import Skill, skills_in
from gatepost.core.text import headline, printable

_MOSTLY = 0.9
_IMPORT = re.compile(r"^@(?:\./)?(?:AGENTS|CLAUDE)\.md$", re.MULTILINE)


class SectionKind(StrEnum):
    GUIDANCE = "guidance"
    DATA = "data"


class ContextSection(Struct, frozen=True):
    name: str
    kind: SectionKind
    origin: str
    text: str
    owner: Owner = Owner.PROJECT


class Sources(Struct, frozen=True):
    project: ProjectContext
    organisations: tuple[ContextLayer, ...]
    user: ContextLayer
    packaged: tuple[ContextLayer, ...]  # none, if it is switched off
    languages: tuple[str, ...]

    @property
    def skills(self) -> list[Skill]:
        return skills_in([self.project.layer, self.user, *self.organisations, *self.packaged])

    def loaded_by(self, host: str, settings: str = "") -> list[str]:
        """The instruction files that a host reads by itself. `settings` is the text of its settings."""
        files = self.project.instructions
        first = [it for it in knowledge().host(host).loads if it in files][:1]
        loaded = [
            *first,
            *(it for it in files if re.search(rf"[\"']{re.escape(it)}[\"']", settings)),
        ]
        if knowledge().host(host).imports:
            loaded += (
                name
                for it in list(loaded)
                for name in re.findall(r"(?<!\S)@(?:\.\.?/)?(\w+\.md)", files[it])
            )
        return [it for it in dict.fromkeys(loaded) if it in files]


def compose(
    sources: Sources, loaded: Collection[str] = (), *, tools: bool = True
) -> list[ContextSection]:
    """The most important first. A part that the agent has already, from its host or an earlier part, is left out.

    An agent without Gatepost's tools is given each skill's file instead of its name.
    """
    seen = {line for it in loaded for line in _lines(sources.project.instructions[it])}
    parts = []
    for part in _in_order(sources, tools=tools):
        lines = _lines(part.text)
        if sum(map(len, lines & seen)) < _MOSTLY * sum(map(len, lines)):
            parts.append(_tidy(part))
            seen |= lines
    return parts


def every_part(sources: Sources) -> list[ContextSection]:
    """All that can be asked for by name."""
    skills = (
        ContextSection(f"skill:{it.name}", SectionKind.GUIDANCE, it.file, it.text)
        for it in sources.skills
    )
    return [_tidy(it) for it in (*_in_order(sources, tools=True), *skills) if it.text.strip()]


def installed_guidance(sources: Sources) -> str:
    """That which comes from packages, and so is in none of the project's files."""
    parts = _guidance([*sources.organisations, *sources.packaged], sources.languages)
    return "\n\n".join(it.text.strip() for it in parts)


def _in_order(sources: Sources, *, tools: bool) -> Iterator[ContextSection]:
    project = sources.project
    yield from _guidance(sources.organisations, sources.languages)
    yield from (
        _instructions(it, project.instructions.get(it, "")) for it in knowledge().instructions
    )
    yield from _guidance([project.layer, sources.user], sources.languages)
    yield from map(_memory, [project.layer, sources.user])
    yield from (
        ContextSection(name, SectionKind.DATA, name, text) for name, text in project.domain.items()
    )
    yield _decisions(Decisions.among(project.names))
    yield _skills(sources.skills, tools=tools)
    yield from _guidance(sources.packaged, sources.languages)


def _instructions(name: str, text: str) -> ContextSection:
    """Without its copy of the installed guidance, and its imports of the other files. Both are given anyway."""
    return ContextSection(
        name, SectionKind.GUIDANCE, name, _IMPORT.sub("", export.without_block(text))
    )


def _memory(layer: ContextLayer) -> ContextSection:
    live = (
        f"- {it.text}"
        for it in reversed(facts.parse(layer.texts.get(MEMORY, "")))
        if not it.archived
    )
    return ContextSection(
        layer.label + MEMORY,
        SectionKind.DATA,
        layer.location + MEMORY,
        "\n".join(live),
        layer.owner,
    )


def _decisions(decisions: Decisions) -> ContextSection:
    index = [
        f"The next is {decisions.next_path('title')}",
        *(f"- {printable(it)}" for it in decisions.records),
    ]
    return ContextSection(
        "decisions",
        SectionKind.DATA,
        f"{decisions.folder}/",
        "\n".join(index) if decisions.records else "",
    )


def _skills(skills: Iterable[Skill], *, tools: bool) -> ContextSection:
    described = (
        (f"skill:{it.name}" if tools else it.file, it.description)
        for it in skills
        if it.description
    )
    offered = (
        f"- {printable(name)}: {headline(description, 240)}" for name, description in described
    )
    return ContextSection("skills", SectionKind.DATA, "gatepost skills", "\n".join(offered))


def _guidance(layers: Iterable[ContextLayer], languages: Iterable[str]) -> Iterator[ContextSection]:
    for layer in layers:
        general = (it for it in layer.texts if it.startswith("guidance/"))
        for path in (*general, *(f"languages/{it}.md" for it in languages)):
            if path in layer.texts:
                yield ContextSection(
                    layer.label + path,
                    SectionKind.GUIDANCE,
                    layer.location + path,
                    layer.texts[path],
                    layer.owner,
                )


def _tidy(part: ContextSection) -> ContextSection:
    return ContextSection(
        printable(part.name), part.kind, printable(part.origin), part.text.strip(), part.owner
    )


def _lines(text: str) -> set[str]:
    return set(map(str.strip, text.split("\n")))
