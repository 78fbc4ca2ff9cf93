"""Keeps text from users, agents and forges from steering a terminal or a page."""

import re

from gatepost.core.text import printable

_COLOURS = re.compile(r"\x1b\[[0-9;]*m")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Drop colours, and show any other control character as its escape."""
    text = _COLOURS.sub("", printable(text)).replace("\r\n", "\n")
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text)
