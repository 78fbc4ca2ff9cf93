"""Reads the shell commands that Gemini CLI's settings allow and exclude."""

import re
from pathlib import Path

from msgspec import Struct, convert

from gatepost.core.calls.event import Ruling
from gatepost.hosts.rules import FoundRules, RuleFile
from gatepost.hosts.settings import jsontext


class _Tools(Struct, frozen=True):
    allowed: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class _Settings(Struct):
    tools: _Tools = _Tools()


def files(user: Path) -> list[RuleFile]:
    """Return the files with rules in the user's settings folder."""
    return [RuleFile(user / "settings.json", _read)]


def _read(text: str) -> FoundRules:
    tools = convert(jsontext.loads(text), _Settings).tools
    for ruling, rules in ((Ruling.ALLOW, tools.allowed), (Ruling.DENY, tools.exclude)):
        for rule in rules:
            if command := re.fullmatch(r"(?:run_shell_command|ShellTool)\((.+)\)", rule):
                yield ruling, f"{command[1]} *"
