"""The key under which a person's answer to a call is stored.

An answer holds only for the same action, with the same effects, asked about for the same reason.
So a script that has been rewritten since is a new call.

Version 0.2.0 digested Python's `ascii()` of these facts, class names included. That text is a
stored format, so it is spelt out here, where renaming a class cannot change it.
"""

from collections.abc import Sequence
from enum import Enum

from msgspec import Struct

from gatepost.actions.decision import Stage
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import Effect, EffectKind, Hazard, PathDetail
from gatepost.core.calls.flat_effect import FlatEffect, flatten
from gatepost.core.calls.mode import Mode
from gatepost.core.digest import digest

_ADDED_LATER = ("names_only", "background")  # neither changes what the effects say that a call does
_STORED_NAMES: dict[type, str] = {
    Action: "Action",
    Tool: "Tool",
    FlatEffect: "Effect",
    EffectKind: "Kind",
    PathDetail: "How",
    Hazard: "Hazard",
    Stage: "Stage",
    Mode: "Mode",
}


def approval_key(
    action: Action,
    effects: Sequence[Effect],
    ground: tuple[Stage, str] | None,
    questions: list[str],
) -> str:
    """Return the key of a call. `ground` is the stage and rule that asked, if the call is known."""
    flat_effects = tuple(flatten(effect) for effect in effects)
    return digest(_spelled((action, flat_effects, ground or (), questions)))


def _spelled(value: object) -> str:
    match value:
        case Enum():
            return f"<{_STORED_NAMES[type(value)]}.{value.name}: {value.value!a}>"
        case Struct():
            fields = [
                f"{name}={_spelled(getattr(value, name))}"
                for name in value.__struct_fields__
                if name not in _ADDED_LATER
            ]
            return f"{_STORED_NAMES[type(value)]}({', '.join(fields)})"
        case tuple() if len(value) == 1:
            return f"({_spelled(value[0])},)"
        case tuple():
            return f"({', '.join(map(_spelled, value))})"
        case _:
            return ascii(value)  # a file's name need not be UTF-8
