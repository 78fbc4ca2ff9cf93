"""The optional parts of the installation."""

from importlib.util import find_spec
from typing import Literal

from gatepost.core.error import Exit, GatepostError

Extra = Literal["models", "web"]

_MODULES = {"models": ("pydantic_ai", "anthropic", "openai"), "web": ("ddgs", "markdownify")}


def installed(extra: Extra) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: Extra, purpose: str) -> None:
    if not installed(extra):
        message = f"{purpose} needs Gatepost's extra `{extra}`, which is not installed."
        raise GatepostError("missing-extra", message, "uv tool install --force 'gatepost[models,web]'", Exit.USAGE)
