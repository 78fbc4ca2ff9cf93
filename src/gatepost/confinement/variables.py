"""Which of a caller's variables a run inherits."""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from fnmatch import fnmatchcase
from functools import cache

from gatepost.confinement.known import known
from gatepost.system import secrets

_SECRET_OPTION = re.compile(r"(?i)(passw(or)?d|token|secret|extraheader)\S*[=:]")
_SHORTEST_CREDENTIAL = 20


def allowed(
    env: Mapping[str, str], named: Collection[str], keys: Collection[str] = ()
) -> dict[str, str]:
    """Return the known variables without their credentials, and the `named` ones as they are.

    `named` are glob patterns. `keys` hold credentials, whatever they look like.
    """
    tables = known().variables
    is_known = _matcher((*tables.plain, *tables.paths, *tables.registries)).fullmatch
    passed = {}
    for name, value in env.items():
        if any(fnmatchcase(name, pattern) for pattern in named):
            passed[name] = value
        elif is_known(name) and name not in keys:
            # Where the network is open, a run has none at all without its proxy's password.
            if not name.upper().endswith("_PROXY"):
                value = secrets.without_logins(value)
            if not _is_credential(name, value):
                passed[name] = value
    return _without_secret_git_settings(passed, env)


def is_secret_name(name: str) -> bool:
    """Return whether the name of a variable or a setting says that it holds a credential."""
    return _matcher(known().variables.secret).fullmatch(name) is not None


def holds_secret(text: str) -> bool:
    """Return whether a text holds a credential in a known format."""
    return len(text) >= _SHORTEST_CREDENTIAL and any(secrets.find(text))


def paths_in(env: Mapping[str, str]) -> Iterator[str]:
    """Yield the paths of toolchains and certificates that variables hold."""
    holds_paths = _matcher(known().variables.paths).fullmatch
    for name, value in env.items():
        if holds_paths(name):
            yield from filter(os.path.isabs, value.replace("file://", "").split(os.pathsep))


def registry_settings(env: Mapping[str, str]) -> list[str]:
    """Return the values of the package clients' variables, other than their proxies."""
    names_registry = _matcher(known().variables.registries).fullmatch
    return [
        value
        for name, value in env.items()
        if names_registry(name) and not name.upper().endswith("_PROXY")
    ]


def _is_credential(name: str, value: str) -> bool:
    if is_secret_name(name):
        return True
    if value.startswith("/") or name.upper().endswith("_PROXY"):
        return False
    return _SECRET_OPTION.search(value) is not None or holds_secret(value)


def _without_secret_git_settings(passed: dict[str, str], env: Mapping[str, str]) -> dict[str, str]:
    """Blank git's numbered settings that hold credentials. Git fails if one of them is missing."""
    for name, key in env.items():
        if name.startswith("GIT_CONFIG_KEY_"):
            value_name = name.replace("_KEY_", "_VALUE_")
            passed.setdefault(name, "gatepost.withheld")
            if value_name not in passed or is_secret_name(key):
                passed[value_name] = ""
    return passed


@cache
def _matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)
