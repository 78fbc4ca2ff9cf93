"""Reading the data files that ship in the package: tables of knowledge, prompts and templates."""

import tomllib
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")
PACKAGE = Path(__file__).parents[1]


def load_text(name: str) -> str:
    """Return a packaged file's text. `name` is its path from the package's root."""
    return (PACKAGE / name).read_text("utf-8")


def load_data(name: str, shape: type[T]) -> T:
    """Return a packaged TOML file as a value of the given type."""
    return msgspec.convert(tomllib.loads(load_text(name)), shape)
