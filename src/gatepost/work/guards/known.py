"""What known.toml says of languages and tools."""

import os
from functools import cache

from msgspec import Struct

from gatepost.core.data import load_data


class HookTool(Struct, frozen=True):
    """A manager of git hooks, such as husky."""

    files: tuple[str, ...]
    marker: str
    install: str


class Forge(Struct, frozen=True):
    """Where a forge's command-line program keeps its logins."""

    host: str
    folder: str
    file: str
    folder_variable: str
    token_variables: tuple[str, ...]
    switch: str


class GuardKnowledge(Struct, frozen=True):
    """All of known.toml."""

    skipping: dict[str, str]
    comments: dict[str, str]
    hook_tools: tuple[HookTool, ...]
    forges: dict[str, Forge]


@cache
def known() -> GuardKnowledge:
    return load_data("work/guards/known.toml", GuardKnowledge)


def comment_form(path: str) -> str | None:
    """Return how a one-line comment is written in a file, or None if it is no source file."""
    return _forms().get(os.path.splitext(path)[1][1:].lower())


@cache
def _forms() -> dict[str, str]:
    return {
        ending: form for form, endings in known().comments.items() for ending in endings.split()
    }
