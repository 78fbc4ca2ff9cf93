"""Reads the `permissions` of Claude Code's settings."""

import re
from pathlib import Path

from msgspec import Struct, convert

from gatepost.core.calls.event import Ruling
from gatepost.hosts.rules import FoundRules, Owner, RuleFile
from gatepost.hosts.settings import jsontext


class _Permissions(Struct, frozen=True):
    allow: tuple[str, ...] = ()
    ask: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class _Settings(Struct):
    permissions: _Permissions = _Permissions()


def files(user: Path, project: Path) -> list[RuleFile]:
    """Return the files with rules in the user's settings folder and the project's."""
    return [
        RuleFile(user / "settings.json", _read),
        RuleFile(project / "settings.local.json", _read, Owner.USER_UNLESS_COMMITTED),
        RuleFile(project / "settings.json", _read, Owner.PROJECT),
    ]


def _read(text: str) -> FoundRules:
    given = convert(jsontext.loads(text), _Settings).permissions
    by_ruling = {Ruling.ALLOW: given.allow, Ruling.ASK: given.ask, Ruling.DENY: given.deny}
    for ruling, rules in by_ruling.items():
        for rule in filter(None, map(_translated, rules)):
            yield ruling, rule


def _translated(rule: str) -> str:
    """Return the rule in Gatepost's notation, or nothing for a kind that is not read."""
    if rule == "Bash":
        return "*"
    if command := re.fullmatch(r"Bash\((.+)\)", rule, re.DOTALL):
        return re.sub(r":\*$", " *", command[1])
    if tool := re.fullmatch(r"mcp__(.+?)(?:__(.+))?", rule):
        return f"mcp({tool[1]}/{tool[2] or '*'})"
    if domain := re.fullmatch(r"WebFetch\(domain:(.+)\)", rule):
        return f"fetch({domain[1]})"
    return ""
