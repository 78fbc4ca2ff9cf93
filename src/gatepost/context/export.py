"""A copy of the installed guidance in one of the project's files, for agents that run without Gatepost."""

import re
from enum import Enum

from gatepost.core.digest import digest

_BLOCK = re.compile(
    r"<!-- gatepost:begin (\w++)[^\n]{0,200}-->\n((?:(?!<!-- gatepost:).)*)<!-- gatepost:end -->\n?",
    re.DOTALL,
)


class Drift(Enum):
    """How a document's copy of the guidance compares with the installed one."""

    ABSENT = "absent"
    CURRENT = "current"
    OUTDATED = "outdated"
    EDITED = "edited"


def drift(document: str, guidance: str) -> Drift:
    block = _BLOCK.search(document)
    if block is None and "<!-- gatepost:begin" not in document:
        return Drift.ABSENT
    if block is None or _was_edited(block):
        return Drift.EDITED
    if block[1] != _seal(guidance):
        return Drift.OUTDATED
    return Drift.CURRENT


def with_block(document: str, guidance: str) -> str:
    """Return the document with the guidance in place of its earlier copy, or at its end."""
    begin = f"<!-- gatepost:begin {_seal(guidance)} (gatepost context write) -->"
    block = f"{begin}\n\n{guidance}\n\n<!-- gatepost:end -->\n"
    earlier = _BLOCK.search(document)
    if earlier:
        return document[: earlier.start()] + block + document[earlier.end() :]
    if document.strip():
        return f"{document.rstrip()}\n\n{block}"
    return block


def without_block(document: str) -> str:
    """Return the document without the guidance. An edited copy stays, as the project's text."""
    return _BLOCK.sub(lambda block: block[0] if _was_edited(block) else "", document)


def _was_edited(block: re.Match[str]) -> bool:
    return block[1] != _seal(block[2])


def _seal(text: str) -> str:
    """Return a digest of a text's words, which a formatter that only wraps lines leaves alone."""
    return digest(text.split())[:12]
