"""Who fills a role, and which role a host's helper has."""

import tomllib
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import Struct, convert
from msgspec.structs import replace

from gatepost.config import Policy
from gatepost.config.roles import Binding
from gatepost.core.staffing import KIND_PREFIX, Role


class Ways(Struct, frozen=True, forbid_unknown_fields=True):
    kinds: tuple[str, ...] = ()
    ends: Literal["event", "call"] = "event"
    marked: bool = True


def ways(host: str) -> Ways:
    return _hosts().get(host) or Ways()


@cache
def _hosts() -> Mapping[str, Ways]:
    return convert(tomllib.loads(Path(__file__).with_name("hosts.toml").read_text("utf-8")), dict[str, Ways])


def binding(policy: Policy, role: Role, host: str) -> Binding | None:
    """The role's own binding as it is written; or else the default, or the session's host, at the role's tier."""
    if role in policy.roles:
        return policy.binding(role)
    base = policy.binding(role)
    if base is None or base.person:
        base = convert({"host": host}, Binding) if host in _hosts() else None
    if base is None or base.command:
        return base
    base = replace(base, effort=base.effort or role.can.effort)
    model = "" if base.model else role.can.models.get(base.host or "", "")
    # The user's plan or provider may not serve the tier's model.
    return replace(base, model=model, fallbacks=(replace(base, fallbacks=()), *base.fallbacks)) if model else base


def standing(policy: Policy, host: str, kind: str) -> Role | Literal["session"] | None:
    """What a kind of helper counts as. None where that is unclear."""
    kind = kind.lower()
    if kind.startswith(KIND_PREFIX):
        return next((it for it in Role if it.kind == kind), None)
    named = (it for pattern, it in policy.staffing.kinds.items() if fnmatchcase(kind, pattern.lower()))
    found = next(named, "session" if kind in ways(host).kinds else None)
    return "session" if found == "session" else Role(found) if found else None
