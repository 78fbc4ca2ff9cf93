"""`gatepost context`: what agents are told, and the documents that it comes from."""

import shlex
from collections.abc import Iterator
from typing import Annotated, Literal

from msgspec import Struct

from gatepost.actions.modes import announcement
from gatepost.actions.switches import Switches
from gatepost.app import App
from gatepost.app import context as wiring
from gatepost.app.work import is_on
from gatepost.context import documents, export
from gatepost.context.composition import SectionKind, Sources, every_part, installed_guidance
from gatepost.context.files import Editable
from gatepost.context.fitting import Excerpt, pages, size
from gatepost.core.error import ErrorCode, Exit, GatepostError
from gatepost.core.hosts.names import HostName, InstructionFile
from gatepost.core.text import nearest
from gatepost.operations import Changes, Range, Who, operation
from gatepost.system import secrets
from gatepost.work.gate import teaching

Extent = Literal["whole", "in part", "by name only", "read by the host"]
_PAGE = 8000


class Given(Struct, frozen=True):
    """One part of the context, and how much of it an agent gets."""

    name: str
    kind: SectionKind
    origin: str
    given: Extent
    bytes: int


class Composed(Struct, frozen=True):
    """The text that an agent is given, and its parts."""

    text: str
    parts: tuple[Given, ...]
    notes: tuple[str, ...]


class Shown(Struct, frozen=True):
    """One page of one part of the context."""

    part: str
    kind: SectionKind
    origin: str
    text: str
    page: int
    pages: int


class Written(Struct, frozen=True):
    """A document that was written, or was up to date."""

    path: str
    changed: bool = True


@operation("context", Who.ANYONE, Changes.NOTHING)
def context(
    app: App,
    *,
    host: Annotated[
        HostName | None, "As a session of this host gets it, without what the host reads by itself."
    ] = None,
    goal: Annotated[bool, "As a goal's agents get it, from the target."] = False,
) -> Composed:
    """Print exactly what an agent is given when it starts, and where each part comes from."""
    return _for_goal(app) if goal else _for_session(app, host or "")


def _for_goal(app: App) -> Composed:
    target = app.clone.target_ref(app.policy.land.remote)
    commit = app.clone.git.resolve(target)
    if commit is None:
        raise GatepostError("no-target", f"{target} has no commit yet.", "gatepost context")
    excerpts = wiring.for_goal(app, app.policy, commit)
    text = "\n\n".join(
        f"=== {excerpt.part.name}\n{excerpt.text}" for excerpt in excerpts if excerpt.text
    )
    return Composed(
        text,
        tuple(map(_given, excerpts)),
        (f"The project's files are those on {app.clone.target}.",),
    )


def _for_session(app: App, host: str) -> Composed:

    found = wiring.sources(app)
    enabled = app.policy.context.enabled
    text, excerpts = wiring.for_host(app, found, host) if enabled else ("", [])
    mode = announcement(app.policy.actions.mode, Switches(app.places).enforcement)
    work = teaching() if is_on(app) and not app.policy.work.is_implicit else ""
    parts = [
        Given("mode", SectionKind.GUIDANCE, "the action gate", "whole", size(mode)),
        *map(_given, excerpts),
    ]
    if work:
        parts.append(Given("work", SectionKind.GUIDANCE, "the work gate", "whole", size(work)))
    for file in wiring.loaded_by(app, found, host):
        parts.append(Given(file, SectionKind.GUIDANCE, file, "read by the host", 0))
    return Composed(
        "\n\n".join(filter(None, (mode, text, work))), tuple(parts), tuple(_notes(app, found, host))
    )


def _notes(app: App, found: Sources, host: str) -> Iterator[str]:
    if not app.policy.context.enabled:
        yield "The rest is switched off, by `[context] enabled`."
    if not app.initialised_clone and app.repository:
        yield "The project's own files are given once `gatepost init` has run."
    if not host and found.project.instructions:
        yield "With --host, the files that it reads by itself are left out."


def _given(excerpt: Excerpt) -> Given:
    extent: Extent = "by name only"
    if excerpt.whole:
        extent = "whole"
    elif excerpt.text:
        extent = "in part"
    part = excerpt.part
    return Given(part.name, part.kind, part.origin, extent, size(excerpt.text))


@operation("context show", Who.ANYONE, Changes.NOTHING, tool="context")
def show(
    app: App,
    part: Annotated[
        str, "The name of a part, such as CONTEXT.md, or of a skill, such as skill:record-decision."
    ],
    *,
    page: Annotated[int, "Which page of a long part.", Range(1)] = 1,
    search: Annotated[str, "Only the lines that hold this text."] = "",
) -> Shown:
    """Read a part of the context in full, or a skill. It informs you, and approves nothing."""
    parts = {section.name: section for section in every_part(wiring.sources(app))}
    if not (found := parts.get(part) or parts.get(f"skill:{part}")):
        raise GatepostError(
            "usage",
            f"There is no part `{part}`. {nearest(part, parts)}",
            "gatepost context",
            Exit.USAGE,
        )
    lines = (
        line
        for line in secrets.redact(found.text).split("\n")
        if search.casefold() in line.casefold()
    )
    texts = pages("\n".join(lines), _PAGE)
    if page > len(texts):
        message = f"The pages of {found.name} go from 1 to {len(texts)}."
        raise GatepostError(
            "usage", message, f"gatepost context show {shlex.quote(found.name)}", Exit.USAGE
        )
    return Shown(found.name, found.kind, found.origin, texts[page - 1], page, len(texts))


@operation("context write", Who.OPERATOR, Changes.MORE)
def write(
    app: App,
    *,
    file: Annotated[InstructionFile, "Which file; AGENTS.md by default."] = "AGENTS.md",
    force: Annotated[bool, "Replace a block that was edited."] = False,
) -> Written:
    """Copy the installed guidance into a marked block of AGENTS.md, for agents that run without Gatepost."""
    app.clone.require_initialised()
    document = Editable(app.clone.root / file, app.clone.root)
    guidance = installed_guidance(wiring.sources(app))
    if not guidance:
        message = (
            "There is no guidance to write: `[context] packaged` is off, and no organisation "
            "adds any."
        )
        raise GatepostError("no-guidance", message, "gatepost context")
    drift = export.drift(document.text, guidance)
    if drift is export.Drift.EDITED and not force:
        message = (
            f"Gatepost's block in {file} was edited. Move your lines out of it first, or they "
            "are lost."
        )
        raise GatepostError("edited", message, f"gatepost context write --file {file} --force")
    if drift is not export.Drift.CURRENT:
        document.save(export.with_block(document.text, guidance))
    return Written(file, drift is not export.Drift.CURRENT)


@operation("context term", Who.OPERATOR, Changes.MORE)
def term(
    app: App,
    term: Annotated[str, "A word of the domain."],
    meaning: Annotated[str, "What it means here."],
) -> Written:
    """Define a term in CONTEXT.md, which appears with the first one."""
    words = (" ".join(_substantial(text, "term TERM MEANING").split()) for text in (term, meaning))
    return Written(documents.define_term(app.clone.root, *words))


@operation("context adr", Who.OPERATOR, Changes.MORE)
def adr(
    app: App,
    title: Annotated[str, "The decision."],
    text: Annotated[str, "Why, and what was turned down."],
) -> Written:
    """Record a decision that is hard to reverse, under the repository's next number."""
    title, text = (_substantial(given, "adr TITLE TEXT") for given in (title, text))
    return Written(documents.record_decision(app.clone.root, " ".join(title.split()), text))


def _substantial(text: str, usage: str) -> str:
    """Return text that is fit to be written down. Refuse it if it is empty or holds a credential."""
    if not text.strip():
        raise GatepostError(
            "usage", "Nothing is written without content.", f"gatepost context {usage}", Exit.USAGE
        )
    if any(secrets.find(text)):
        raise GatepostError(
            ErrorCode.SECRET,
            "That holds a credential, so it was not written.",
            f"gatepost context {usage}",
        )
    return text.replace("\r\n", "\n").strip()
