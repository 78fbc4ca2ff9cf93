"""Skills: folders with a SKILL.md, which an agent is told of and reads when one fits."""

import re
from collections.abc import Iterable
from enum import StrEnum

from msgspec import Struct

from gatepost.context.shelf import IMPORTED, Owner, Shelf

FILE = "SKILL.md"
NAME = re.compile(r"[a-z0-9]+(?:-[a-z0-9]+)*")


class Provenance(StrEnum):
    PACKAGED = "packaged"
    IMPORTED = "imported"
    WRITTEN = "user-written"


class Skill(Struct, frozen=True):
    name: str
    description: str  # without one, no agent is told of it
    provenance: Provenance
    file: str
    text: str
    source: str = ""  # where it was imported from


def skills_on(shelves: Iterable[Shelf]) -> list[Skill]:
    """Of two with one name, the one on the earlier shelf stands."""
    found: dict[str, Skill] = {}
    for shelf in shelves:
        texts = shelf.under("skills/")
        for name in (it.removesuffix(f"/{FILE}") for it in texts if it.endswith(f"/{FILE}")):
            text, source = texts[f"{name}/{FILE}"], texts.get(f"{name}/{IMPORTED}", "").strip()
            own = Provenance.IMPORTED if source else Provenance.WRITTEN
            provenance = own if shelf.owner in (Owner.PROJECT, Owner.USER) else Provenance.PACKAGED
            file = f"{shelf.location}skills/{name}/{FILE}"
            found.setdefault(name, Skill(name, field_of(text, "description"), provenance, file, text, source))
    return list(found.values())


def field_of(text: str, name: str) -> str:
    """Front matter is meant to be YAML, but hosts take a bare colon in a description, so many skills have one."""
    front = re.match(r"\s*---[ \t]*\n(.*?)^---", text[:20_000], re.DOTALL | re.MULTILINE)
    value = front and re.search(rf"^{name}[ \t]*:[ \t]*(?:[>|][+-]?$)?(.*(?:\n+[ \t]+.*)*)", front[1], re.MULTILINE)
    words = " ".join(value[1].split()) if value else ""
    return words[1:-1] if len(words) > 1 and words[0] == words[-1] and words[0] in "'\"" else words
