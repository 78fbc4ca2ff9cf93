"""The format of a memory file: a Markdown list with one fact an item. These functions are pure.

An archived fact is struck through rather than removed, and outweighs a live copy of itself. So the
union of two branches' lines, which is how git is told to merge the file, is always right.
"""

import re
import unicodedata
from collections.abc import Iterator

from msgspec import Struct

HEADER = "# Memory\n\n"
_ITEM = re.compile(r"^[-*+][ \t\xa0]+(\S.*(?:\n[ \t]+\S.*)*)\n?", re.MULTILINE)
_JOINERS = "\u200c\u200d"


class Fact(Struct, frozen=True):
    """One item of a memory file."""

    text: str
    provenance: str = ""
    archived: bool = False

    @property
    def key(self) -> str:
        """The same for two facts that differ only in case, spacing or a closing full stop."""
        return unicodedata.normalize("NFKC", self.text).casefold().rstrip(" .!")

    @property
    def line(self) -> str:
        strike = "~~" * self.archived
        return f"- {strike}{self.text}{strike} <!-- {re.sub('--+', '-', self.provenance)} -->\n"


def tidy(text: str) -> str:
    """Return a text as one line, without characters that a model would read and a person not see."""
    seen = (
        character
        for character in text
        if character.isspace()
        or character in _JOINERS
        or unicodedata.category(character) not in ("Cc", "Cf", "Cs")
    )
    return re.sub(r"^(?:~~ ?)+", "", " ".join("".join(seen).split()))


def parse(document: str) -> list[Fact]:
    """Return each fact of a document once, the oldest first."""
    facts: dict[str, Fact] = {}
    for _, fact in _items(document):
        key = fact.key
        if key not in facts or fact.archived:
            facts[key] = fact
    return list(facts.values())


def with_fact(document: str, fact: Fact) -> str:
    """Return the document with a fact in place of every copy of it, or else at the end."""
    key = fact.key
    copies = [match for match, other in _items(document) if other.key == key]
    if not copies:
        if not document:
            return HEADER + fact.line
        return document.removesuffix("\n") + "\n" + fact.line
    ends = [*(copy.start() for copy in copies[1:]), len(document)]
    between = (document[copy.end() : end] for copy, end in zip(copies, ends, strict=True))
    return document[: copies[0].start()] + fact.line + "".join(between)


def _items(document: str) -> Iterator[tuple[re.Match[str], Fact]]:
    for match in _ITEM.finditer(document):
        text = " ".join(match[1].split())
        provenance = ""
        if text.endswith("-->") and " <!--" in text:
            text, _, provenance = text.removesuffix("-->").rpartition(" <!--")
        struck = len(text) > 4 and text.startswith("~~") and text.endswith("~~")
        yield match, Fact(text[2:-2] if struck else text, provenance.strip(), struck)
