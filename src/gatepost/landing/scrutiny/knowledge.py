import re
import tomllib
from functools import cache
from pathlib import Path

_KNOWN: dict[str, dict[str, list[str]]] = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
PROGRAMS = _KNOWN["programs"]
RUNNERS = _KNOWN["runners"]


@cache
def _paths(kind: str) -> re.Pattern[str]:
    return re.compile("|".join(_KNOWN["paths"][kind]), re.IGNORECASE)


def is_a(kind: str, path: str) -> bool:
    return _paths(kind).search(path) is not None


def lines_of(kind: str, lines: list[str]) -> list[str]:
    """The telling part of each line of that kind."""
    if not lines:
        return []
    search = re.compile("|".join(_KNOWN["lines"][kind])).search
    return [match[0].strip() for line in lines if (match := search(line[:500]))]
