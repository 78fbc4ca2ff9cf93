"""The rules that the user gave a host itself, in the form of ours.

Each host's folder says which files hold rules and how to read them. This module decides how far
those files are believed.
"""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from msgspec import ValidationError

from gatepost.core.calls.event import Ruling
from gatepost.core.files import Stamp, stamp
from gatepost.git import Git
from gatepost.hosts.registry import HOSTS
from gatepost.hosts.rules import Owner, RuleFile

_MOST_BYTES = 1024 * 1024
_UNREADABLE = (
    OSError,
    ValueError,
    ValidationError,
    SyntaxError,
    TypeError,
    RecursionError,
    MemoryError,
)

_Rules = list[tuple[Ruling, str]]


class HostRules(NamedTuple):
    """A host's own rules, by what they rule."""

    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


def host_rules(host: str, root: Path, env: Mapping[str, str]) -> HostRules:
    """Return the rules of a host that runs in the project at `root` with this environment."""
    if host not in HOSTS:
        return HostRules()
    found: _Rules = []
    for file in HOSTS[host].rule_files(env, root):
        if version := stamp(file.path):
            found += _believed(file, version, tuple(env.items()))

    def ruled(wanted: Ruling) -> tuple[str, ...]:
        return tuple(rule for ruling, rule in found if ruling is wanted)

    return HostRules(ruled(Ruling.ALLOW), ruled(Ruling.ASK), ruled(Ruling.DENY))


def file_of_rule(host: str, root: Path, env: Mapping[str, str], rule: str) -> str:
    """Return the first of a host's files that has a rule, or "" if none does."""
    for file in HOSTS[host].rule_files(env, root):
        version = stamp(file.path)
        if version and rule in (text for _, text in _believed(file, version, tuple(env.items()))):
            return str(file.path)
    return ""


@lru_cache(maxsize=64)
def _believed(file: RuleFile, version: Stamp, env: tuple[tuple[str, str], ...]) -> _Rules:
    """Return the rules of a file that count. `version` only keeps the cache fresh."""
    try:
        found = _rules_in(file)
    except _UNREADABLE:
        # The host reports the mistake. Here, such a file allows nothing and may hold any rule.
        return [(Ruling.ASK, "*")]
    may_allow = _is_the_users(file, dict(env))
    # Allowing every command is how people switch a host's prompts off. It vouches for none.
    return [
        (ruling, rule)
        for ruling, rule in found
        if ruling is not Ruling.ALLOW or (may_allow and rule.strip("* "))
    ]


def _rules_in(file: RuleFile) -> _Rules:
    """Return all rules of a file, within limits.

    A stranger's repository can hold anything under these names, such as a link to a device, or a
    short pattern that stands for any number of rules.
    """
    if not file.path.is_file() or file.path.stat().st_size > _MOST_BYTES:
        raise ValueError("It is no file, or too large")
    found = []
    size = 0
    for ruling, rule in file.read(file.path.read_text("utf-8-sig")):
        found.append((ruling, rule))
        size += len(rule.encode())
        if size > _MOST_BYTES or "\0" in rule:
            raise ValueError("It has too many rules, or one that no command can match")
    return found


def _is_the_users(file: RuleFile, env: Mapping[str, str]) -> bool:
    if file.owner is Owner.USER_UNLESS_COMMITTED:
        return not Git(file.path.parent, env).attempt("ls-files", "--", file.path.name).stdout
    return file.owner is Owner.USER
