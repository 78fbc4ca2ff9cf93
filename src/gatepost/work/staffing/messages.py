"""What one agent says to another."""

import json
from collections.abc import Iterable

from gatepost import secrets
from gatepost.core.error import Exit, GatepostError

MOST_CHARACTERS = 1500  # hosts cut longer context


def sayable(text: str, known: Iterable[str]) -> str:
    if not text.strip() or len(text) > MOST_CHARACTERS:
        message = f"A message has from 1 to {MOST_CHARACTERS:,} characters. Shorten it, or name a file."
        raise GatepostError("usage", message, "gatepost helper --help", Exit.USAGE)
    return secrets.redact(text.strip(), known)


def quoted(text: str) -> str:
    """As one JSON string, it cannot pass for anything that follows it."""
    return json.dumps(text, ensure_ascii=False)
