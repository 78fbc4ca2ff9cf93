"""What known.toml says of languages and tools."""

import os
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct


class HookTool(Struct, frozen=True):
    files: tuple[str, ...]
    marker: str
    install: str


class Forge(Struct, frozen=True):
    host: str
    folder: str
    file: str
    folder_variable: str
    token_variables: tuple[str, ...]
    switch: str


class GuardKnowledge(Struct, frozen=True):
    skipping: dict[str, str]
    comments: dict[str, str]
    hook_tools: tuple[HookTool, ...]
    forges: dict[str, Forge]


@cache
def known() -> GuardKnowledge:
    return msgspec.toml.decode(
        Path(__file__).with_name("known.toml").read_bytes(), type=GuardKnowledge
    )


def comment_form(path: str) -> str | None:
    """None for anything but a source file."""
    return _forms().get(os.path.splitext(path)[1][1:].lower())


@cache
def _forms() -> dict[str, str]:
    return {
        ending: form for form, endings in known().comments.items() for ending in endings.split()
    }
