"""An editable install points Python at the user's checkout, so that tests elsewhere would pass on its code."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path

from gatepost.project.clone import Clone

_WORDS = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s'";&|]+)""")
_FINDER_TARGETS = re.compile(r"'([\w.]+)': '([^']+)'")


def own_code_first(
    env: Mapping[str, str], clone: Clone, checkout: Path, commands: Iterable[str]
) -> dict[str, str]:
    """Wherever Python would import from one of the user's checkouts, put the same place in ours ahead of it."""
    roots = _user_checkouts(clone)
    given = [entry for entry in env.get("PYTHONPATH", "").split(os.pathsep) if entry]
    programs = ("".join(word) for command in commands for word in _WORDS.findall(command))
    folders = [
        *env.get("PATH", "").split(os.pathsep),
        *(os.path.dirname(word) for word in programs),
    ]
    prefixes = {os.path.dirname(folder) for folder in folders if os.path.isabs(folder)}
    prefixes |= {f"{root}/{name}" for root in roots for name in (".venv", "venv")}
    prefixes |= {env.get("VIRTUAL_ENV", ""), str(clone.places.home / ".local")}
    ours = []
    for place in [
        *given,
        *(place for prefix in sorted(prefixes) if prefix for place in _editable_places(prefix)),
    ]:
        path = Path(os.path.realpath(place) if os.path.isabs(place) else place)
        if root := next((root for root in roots if path.is_relative_to(root)), None):
            ours.append(str(checkout / path.relative_to(root)))
    return (
        {**env, "PYTHONPATH": os.pathsep.join(dict.fromkeys([*ours, *given]))}
        if ours
        else dict(env)
    )


def _user_checkouts(clone: Clone) -> list[Path]:
    """The deepest first, since one checkout may lie inside another."""
    linked = (
        Path(os.fsdecode(file.read_bytes()).strip()).parent
        for file in clone.common.glob("worktrees/*/gitdir")
    )
    main = [clone.common.parent] if clone.common.name == ".git" else []
    theirs = {
        root
        for root in (clone.root, *main, *linked)
        if not root.is_relative_to(clone.places.checkouts)
    }
    return sorted(theirs, reverse=True)


@cache
def _editable_places(prefix: str) -> list[str]:
    # the second is pyenv's
    libraries = (
        "lib/python3*/*-packages",
        "versions/*/lib/python3*/site-packages",
    )
    return [
        place
        for pattern in libraries
        for site in Path(prefix).glob(pattern)
        for place in _places_in(site)
    ]


def _places_in(site: Path) -> Iterator[str]:
    for name in os.listdir(site) if os.access(site, os.R_OK) else ():
        is_finder = "editable" in name and name.endswith(".py")
        if not (is_finder or name.endswith(".pth")) or not os.access(site / name, os.R_OK):
            continue
        text = os.fsdecode((site / name).read_bytes())
        if is_finder:
            yield from (
                os.path.dirname(path)
                for module, path in _FINDER_TARGETS.findall(text)
                if "." not in module
            )
        else:
            yield from (line.strip() for line in text.splitlines() if os.path.isabs(line))
