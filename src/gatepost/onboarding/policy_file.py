"""The text of a policy file."""

from collections.abc import Mapping
from pathlib import Path
from string import Template

import msgspec
import tomlkit

from gatepost.config.checks import Check
from gatepost.config.landing import Land
from gatepost.onboarding.proposal import Proposal

_TEMPLATE = Path(__file__).with_name("template.toml").read_text("utf-8")
_SIGNATURE = _TEMPLATE.partition("\n")[0].encode()


def is_ours(content: bytes) -> bool:
    return content.startswith(_SIGNATURE)


def render(proposal: Proposal, host: str, land: Land, guards: Mapping[str, object]) -> bytes:
    return (
        Template(_TEMPLATE)
        .substitute(
            checks=tomlkit.dumps({name: _value(check) for name, check in proposal.checks.items()}),
            workspace=tomlkit.dumps(msgspec.to_builtins(proposal.workspace)),
            guards=tomlkit.dumps(guards),
            roles=f'[roles.default]\nhost = "{host}"\n'
            if host
            else "# [roles.reviewer]\n# person = true\n",
            land=tomlkit.dumps(msgspec.to_builtins(land)) or '# remote = "origin"\n',
        )
        .encode()
    )


def with_checks(content: bytes, checks: Mapping[str, Check]) -> bytes:
    """The file with these checks set, and all else as it was."""
    document = tomlkit.parse(content)
    document.setdefault("checks", {}).update(
        {name: _value(check) for name, check in checks.items()}
    )
    return document.as_string().encode()


def _value(check: Check) -> object:
    if check == Check(check.run):
        return check.run
    table = tomlkit.inline_table()
    table.update(msgspec.to_builtins(check))
    return table
