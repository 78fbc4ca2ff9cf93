"""A copy of the installed guidance in one of the project's files, for agents that run without Gatepost."""

import re
from enum import Enum

from gatepost.core.digest import digest

_BLOCK = re.compile(
    r"<!-- gatepost:begin (\w++)[^\n]{0,200}-->\n((?:(?!<!-- gatepost:).)*)<!-- gatepost:end -->\n?",
    re.DOTALL,
)


class Drift(Enum):
    ABSENT = "absent"
    CURRENT = "current"
    OUTDATED = "outdated"
    EDITED = "edited"


def drift(document: str, guidance: str) -> Drift:
    if not (block := _BLOCK.search(document)):
        return Drift.EDITED if "<!-- gatepost:begin" in document else Drift.ABSENT
    if block[1] != _seal(block[2]):
        return Drift.EDITED
    return Drift.CURRENT if block[1] == _seal(guidance) else Drift.OUTDATED


def with_block(document: str, guidance: str) -> str:
    begin = f"<!-- gatepost:begin {_seal(guidance)} (gatepost context write) -->"
    block = f"{begin}\n\n{guidance}\n\n<!-- gatepost:end -->\n"
    if found := _BLOCK.search(document):
        return document[: found.start()] + block + document[found.end() :]
    return f"{document.rstrip()}\n\n{block}" if document.strip() else block


def without_block(document: str) -> str:
    """A block that someone has edited is the project's own text."""
    return _BLOCK.sub(lambda block: "" if block[1] == _seal(block[2]) else block[0], document)


def _seal(text: str) -> str:
    """A formatter that only wraps lines does not break it."""
    return digest(text.split())[:12]
