"""The packaged knowledge of what paths and lines mean."""

import re
from functools import cache
from pathlib import Path

from msgspec import Struct

from gatepost.core.data import load_data
from gatepost.core.hosts.profile import profiles


class DiffKnowledge(Struct, frozen=True, forbid_unknown_fields=True):
    """Regular expressions for each kind of path, and for each kind of line."""

    paths: dict[str, list[str]]
    lines: dict[str, list[str]]


@cache
def known() -> DiffKnowledge:
    return load_data("landing/verify/diff_analysis/knowledge.toml", DiffKnowledge)


@cache
def _paths(kind: str) -> re.Pattern[str]:
    return re.compile("|".join([*known().paths[kind], *_of_hosts(kind)]), re.IGNORECASE)


def _of_hosts(kind: str) -> list[str]:
    """Return the patterns that the hosts' profiles add to a kind of path."""
    found = []
    for profile in profiles():
        folder = re.escape(profile.folders.project)
        if kind == "host_settings":
            names = (profile.folders.project, *profile.folders.project_files)
            found += [rf"(^|/){re.escape(name)}(/|$)" for name in names if name]
        if kind == "instructions":
            stems = (Path(name).stem for name in profile.context.loads)
            found += [rf"(^|/){re.escape(stem)}(\.\w+)?\.md$" for stem in stems]
            found.append(rf"(^|/){folder}/(rules/.*|system|append_system|styleguide)\.md$")
    return found


def is_a(kind: str, path: str) -> bool:
    return _paths(kind).search(path) is not None


def lines_of(kind: str, lines: list[str]) -> list[str]:
    """Return the part that tells its kind, of each line that is of the given kind."""
    if not lines:
        return []
    search = re.compile("|".join(known().lines[kind])).search
    return [match[0].strip() for line in lines if (match := search(line[:500]))]
