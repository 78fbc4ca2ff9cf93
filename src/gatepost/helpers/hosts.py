"""Which role a kind of a host's own helpers has."""

from fnmatch import fnmatchcase
from typing import Literal

from gatepost.config.staffing import Staffing
from gatepost.core.hosts.profile import Helpers
from gatepost.core.staffing import KIND_PREFIX, Role

_DYNAMIC = ("", "workflow")  # the launch does not say how many helpers it starts, or which


def counts_as(kind: str, host: Helpers, settings: Staffing) -> Role | Literal["session"] | None:
    """None where that is unclear.

    A helper that counts as the session has what the session has and no more, since each of its
    calls meets the gates.
    """
    kind = kind.lower()
    if kind.startswith(KIND_PREFIX):
        return next((role for role in Role if role.kind == kind), None)
    for pattern, setting in settings.kinds.items():
        if fnmatchcase(kind, pattern.lower()):
            return setting if setting == "session" else Role(setting)
    return (
        "session" if kind not in _DYNAMIC and (host.gated is None or kind in host.gated) else None
    )
