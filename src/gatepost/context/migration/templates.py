"""Telling what someone wrote from the template that they wrote it into."""

import hashlib
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

_HEADING = re.compile(r"(#{1,6}) ")
_DETECTED = re.compile(r"- Detected (?:languages|frameworks|tools):")


def written_part(name: str, text: str) -> str:
    """Without the template's lines and the headings that they leave empty. An untouched template has none."""
    if "/" in name and name not in _templates():  # the folders start with a README alone
        return text.strip("\n")
    kept: list[str] = []  # from the end, since what stays depends on what follows it
    level, indent = 0, 0  # of the next line that is kept: 7 is prose, and 0 the end
    for line, fenced in reversed(list(_lines(text))):
        depth = len(line) - len(line.lstrip())
        heading = None if fenced else _HEADING.match(line)
        if not fenced and not line.strip():
            kept += [""] if kept and kept[-1] else []
            continue
        if heading and level <= len(heading[1]):
            continue
        if (
            not fenced
            and _is_template(name, line.strip())
            and not (line.lstrip()[0] == "-" and indent > depth)
        ):
            continue
        kept.append(line)
        level = len(heading[1]) if heading else 7
        indent = depth
    return "\n".join(reversed(kept)).strip("\n")


def demoted(text: str) -> str:
    """As a section of another document."""
    return "\n".join(
        "#" * (not fenced and bool(_HEADING.match(line))) + line for line, fenced in _lines(text)
    )


def _lines(text: str) -> Iterator[tuple[str, bool]]:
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
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
