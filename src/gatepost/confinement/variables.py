"""Keeping credentials out of a process's environment."""

import re
from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase

from gatepost.confinement.known import known
from gatepost.core.hosts.profile import profile_of
from gatepost.system import secrets

_REMOTE_PASSWORD = r"://[^\s/:@]*:[^\s/@]+@(?!(localhost|127\.0\.0\.1|\[::1\])([:/]|$))"
_SHORTEST_CREDENTIAL = 20


def without_credentials(
    env: Mapping[str, str], named: Collection[str], host: str | None, keys: Collection[str] = ()
) -> dict[str, str]:
    """`keys` go whatever they look like. `named` are patterns for those that stay, as the host's own login does."""
    logins = []
    if host:
        owners = [
            profile_of(host).login.variables,
            *(cloud.variables for cloud in known().clouds_of(host, env)),
        ]
        logins = [pattern for patterns in owners for pattern in patterns]
    return {
        name: value
        for name, value in env.items()
        if not (name in keys or _is_credential(name, value))
        or any(fnmatchcase(name, pattern) for pattern in named)
        or any(re.fullmatch(pattern, name) for pattern in logins)
    }


def _is_credential(name: str, value: str) -> bool:
    if re.fullmatch("|".join(known().variables), name.upper()):
        return True
    # Without its proxy a process has no network at all.
    if "@" in value and not name.upper().endswith("_PROXY") and re.search(_REMOTE_PASSWORD, value):
        return True
    return (
        len(value) >= _SHORTEST_CREDENTIAL
        and not value.startswith("/")
        and any(secrets.find(value))
    )
