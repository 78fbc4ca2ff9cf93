"""What is known of each host's own helpers, and which role a kind of them has."""

import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct, convert

from gatepost.config.staffing import Staffing
from gatepost.core.staffing import KIND_PREFIX, Role

_DYNAMIC = ("", "workflow")  # the launch does not say how many helpers it starts, or which


class Host(Struct, frozen=True, forbid_unknown_fields=True):
    ends: Literal["event", "call"] = (
        "event"  # what tells of a helper's end; only an event can send it back to work
    )
    marks_calls: bool = True  # it says which calls are a helper's
    names_kinds: bool = True  # and of which kind that helper is
    readers: tuple[str, ...] = ()  # built-in kinds that have no tool to write with
    gated: tuple[str, ...] | None = (
        None  # the kinds whose calls are sure to reach the gates, unless all do
    )


@cache
def known() -> Mapping[str, Host]:
    return convert(
        tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")), dict[str, Host]
    )


def named(name: str) -> Host:
    return known().get(name, Host())


def counts_as(kind: str, host: Host, settings: Staffing) -> Role | Literal["session"] | None:
    """None where that is unclear.

    A helper that counts as the session has what the session has and no more, since each of its calls meets the gates.
    """
    kind = kind.lower()
    if kind.startswith(KIND_PREFIX):
        return next((it for it in Role if it.kind == kind), None)
    for pattern, setting in settings.kinds.items():
        if fnmatchcase(kind, pattern.lower()):
            return setting if setting == "session" else Role(setting)
    return (
        "session" if kind not in _DYNAMIC and (host.gated is None or kind in host.gated) else None
    )
