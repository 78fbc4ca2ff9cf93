"""What an agent is given, and in which order. These functions are pure."""

import re
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum

from msgspec import Struct

from gatepost.context import export, facts
from gatepost.context.documents import Decisions
from gatepost.context.layers import MEMORY, ContextLayer, Owner
from gatepost.context.project import ProjectContext
from gatepost.context.skills import Skill, skills_in
from gatepost.core.hosts.names import INSTRUCTION_FILES
from gatepost.core.hosts.profile import profile_of
from gatepost.core.text import headline, printable

_MOSTLY = 0.9
_IMPORT = re.compile(rf"^@(?:\./)?(?:{'|'.join(map(re.escape, INSTRUCTION_FILES))})$", re.MULTILINE)


class SectionKind(StrEnum):
    """Whether a section tells an agent what to do, or only informs it."""

    GUIDANCE = "guidance"
    DATA = "data"


class ContextSection(Struct, frozen=True):
    """One named piece of the context. The manual calls it a part."""

    name: str
    kind: SectionKind
    origin: str
    text: str
    owner: Owner = Owner.PROJECT


class Sources(Struct, frozen=True):
    """All the layers that one context is made from."""

    project: ProjectContext
    organisations: tuple[ContextLayer, ...]
    user: ContextLayer
    packaged: tuple[ContextLayer, ...]  # none, if it is switched off
    languages: tuple[str, ...]

    @property
    def skills(self) -> list[Skill]:
        return skills_in([self.project.layer, self.user, *self.organisations, *self.packaged])

    def loaded_by(self, host: str, settings: str = "") -> list[str]:
        """The instruction files that a host reads by itself.

        `settings` is the text of its settings.
        """
        files = self.project.instructions
        first = [name for name in profile_of(host).context.loads if name in files][:1]
        loaded = [
            *first,
            *(name for name in files if re.search(rf"[\"']{re.escape(name)}[\"']", settings)),
        ]
        if profile_of(host).context.imports:
            loaded += (
                name
                for importer in list(loaded)
                for name in re.findall(r"(?<!\S)@(?:\.\.?/)?(\w+\.md)", files[importer])
            )
        return [name for name in dict.fromkeys(loaded) if name in files]


def compose(
    sources: Sources, loaded: Collection[str] = (), *, tools: bool = True
) -> list[ContextSection]:
    """Return the sections for an agent, the most important first.

    What the agent has already, from its host or an earlier section, is left out. An agent without
    Gatepost's tools is given each skill's file instead of its name.
    """
    seen = {line for name in loaded for line in _lines(sources.project.instructions[name])}
    parts = []
    for part in _in_order(sources, tools=tools):
        lines = _lines(part.text)
        if sum(map(len, lines & seen)) < _MOSTLY * sum(map(len, lines)):
            parts.append(_tidy(part))
            seen |= lines
    return parts


def every_part(sources: Sources) -> list[ContextSection]:
    """Return every section that can be asked for by name."""
    skills = (
        ContextSection(f"skill:{skill.name}", SectionKind.GUIDANCE, skill.file, skill.text)
        for skill in sources.skills
    )
    return [
        _tidy(section)
        for section in (*_in_order(sources, tools=True), *skills)
        if section.text.strip()
    ]


def installed_guidance(sources: Sources) -> str:
    """Return the guidance that comes from packages, and so is in none of the project's files."""
    parts = _guidance([*sources.organisations, *sources.packaged], sources.languages)
    return "\n\n".join(section.text.strip() for section in parts)


def _in_order(sources: Sources, *, tools: bool) -> Iterator[ContextSection]:
    project = sources.project
    yield from _guidance(sources.organisations, sources.languages)
    for name in INSTRUCTION_FILES:
        yield _instructions(name, project.instructions.get(name, ""))
    yield from _guidance([project.layer, sources.user], sources.languages)
    yield _memory(project.layer)
    yield _memory(sources.user)
    for name, text in project.domain.items():
        yield ContextSection(name, SectionKind.DATA, name, text)
    yield _decisions(Decisions.among(project.names))
    yield _skills(sources.skills, tools=tools)
    yield from _guidance(sources.packaged, sources.languages)


def _instructions(name: str, text: str) -> ContextSection:
    """Return an instruction file without its imports and its copy of the installed guidance.

    Both are given as sections of their own.
    """
    own_text = _IMPORT.sub("", export.without_block(text))
    return ContextSection(name, SectionKind.GUIDANCE, name, own_text)


def _memory(layer: ContextLayer) -> ContextSection:
    latest_first = reversed(facts.parse(layer.texts.get(MEMORY, "")))
    text = "\n".join(f"- {fact.text}" for fact in latest_first if not fact.archived)
    origin = layer.location + MEMORY
    return ContextSection(layer.label + MEMORY, SectionKind.DATA, origin, text, layer.owner)


def _decisions(decisions: Decisions) -> ContextSection:
    index = [f"- {printable(record)}" for record in decisions.records]
    if index:
        index.insert(0, f"The next is {decisions.next_path('title')}")
    return ContextSection("decisions", SectionKind.DATA, f"{decisions.folder}/", "\n".join(index))


def _skills(skills: Iterable[Skill], *, tools: bool) -> ContextSection:
    lines = []
    for skill in skills:
        if skill.description:
            name = f"skill:{skill.name}" if tools else skill.file
            lines.append(f"- {printable(name)}: {headline(skill.description, 240)}")
    return ContextSection("skills", SectionKind.DATA, "gatepost skills", "\n".join(lines))


def _guidance(layers: Iterable[ContextLayer], languages: Iterable[str]) -> Iterator[ContextSection]:
    for layer in layers:
        general = (path for path in layer.texts if path.startswith("guidance/"))
        for path in (*general, *(f"languages/{language}.md" for language in languages)):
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
