"""Telling what someone wrote from the template that they wrote it into."""

import hashlib
import re
from collections.abc import Iterator
from functools import cache

from gatepost.core.data import load_data

_HEADING = re.compile(r"(#{1,6}) ")
_DETECTED = re.compile(r"- Detected (?:languages|frameworks|tools):")


def written_part(name: str, text: str) -> str:
    """Return a document without its template's lines, and the headings that those leave empty."""
    if "/" in name and name not in _templates():  # the folders start with a README alone
        return text.strip("\n")
    kept: list[str] = []  # from the end, since what stays depends on what follows it
    # Of the next line that is kept. Its level is that of a heading, 7 for prose, and 0 at the end.
    level = 0
    indent = 0
    for line, fenced in reversed(list(_lines(text))):
        depth = len(line) - len(line.lstrip())
        heading = None
        if not fenced:
            if not line.strip():
                if kept and kept[-1]:
                    kept.append("")
                continue
            heading = _HEADING.match(line)
            if heading and level <= len(heading[1]):
                continue
            has_subitems = line.lstrip()[0] == "-" and indent > depth
            if _is_template(name, line.strip()) and not has_subitems:
                continue
        kept.append(line)
        level = len(heading[1]) if heading else 7
        indent = depth
    return "\n".join(reversed(kept)).strip("\n")


def demoted(text: str) -> str:
    """Return a document with its headings one level down, to be a section of another."""
    lines = []
    for line, fenced in _lines(text):
        if not fenced and _HEADING.match(line):
            line = f"#{line}"
        lines.append(line)
    return "\n".join(lines)


def _lines(text: str) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it belongs to a fenced block of code."""
    fenced = False
    for line in text.split("\n"):
        fence = line.lstrip().startswith(("```", "~~~"))
        yield line, fenced or fence
        fenced ^= fence


def _is_template(name: str, line: str) -> bool:
    known = hashlib.sha256(line.encode()).hexdigest()[:12] in _templates().get(name, ())
    return known or line == "-" or (name == "PROJECT.md" and bool(_DETECTED.match(line)))


@cache
def _templates() -> dict[str, list[str]]:
    return load_data("context/migration/templates.toml", dict[str, list[str]])
