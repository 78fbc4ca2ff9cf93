"""An effect as one flat record: the form that is shown, and that approvals are keyed by.

The fields are documented for `explain --json`, and stored approvals depend on their values, so
neither may change. Nothing is decided from this form.
"""

from msgspec import Struct
from msgspec.structs import replace

from gatepost.core.calls.effect import (
    Branches,
    Danger,
    Effect,
    EffectKind,
    FileEffect,
    GitEffect,
    Hazard,
    Integration,
    McpCall,
    NetworkEffect,
    OwnCommand,
    Spawn,
    Unknown,
)


class FlatEffect(Struct, frozen=True, omit_defaults=True):
    """One thing that a call would do."""

    kind: EffectKind
    part: int = 0
    path: str = ""
    recursive: bool = False
    names: tuple[str, ...] = ()
    detail: str = ""
    hazard: Hazard | None = None
    repository: str = ""
    guessed: bool = False


def flatten(effect: Effect) -> FlatEffect:
    flat = FlatEffect(
        effect.kind, effect.part, effect.path, detail=_detail(effect), repository=effect.repository
    )
    if isinstance(effect, FileEffect):
        return replace(flat, recursive=effect.recursive, names=effect.names)
    if isinstance(effect, Danger):
        return replace(flat, hazard=effect.hazard, guessed=effect.guessed)
    return flat


def _detail(effect: Effect) -> str:
    match effect:
        case FileEffect():
            return effect.detail or ""
        case NetworkEffect():
            return effect.host
        case GitEffect():
            return _branch(effect)
        case Integration():
            return "abort" if effect.aborts else effect.subcommand
        case OwnCommand():
            return effect.name
        case Spawn():
            return effect.helper
        case McpCall():
            return f"{effect.server} {effect.tool}"
        case Danger() | Unknown():
            return effect.description


def _branch(effect: GitEffect) -> str:
    match effect.branch:
        case None:
            return ""
        case Branches.CURRENT if effect.kind is EffectKind.PUSH:
            return ""
        case Branches.CURRENT | Branches.DETACHED:
            return "HEAD"
        case Branches.ALL:
            return "*"
        case name:
            return name
