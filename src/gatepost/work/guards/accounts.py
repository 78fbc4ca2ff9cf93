"""Which account `gh` or `glab` would act as, told from its config file without the network."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.core.error import Problem
from gatepost.system.places import Places
from gatepost.work.guards.known import Forge, known


class _Login(Struct, frozen=True):
    """What a config file says of one host."""

    user: str | int | None = None


class _GlabConfig(Struct, frozen=True):
    """The part of glab's config file that holds its logins."""

    hosts: dict[str, _Login | None] | None = None


def account_problem(program: str, expected: str, env: Mapping[str, str]) -> Problem | None:
    """Return a problem unless `program` is logged in as `expected`, which is USER or USER@HOST."""
    forge = known().forges[program]
    user, _, host = expected.partition("@")
    host = host or forge.host

    def problem(fault: str, command: str) -> Problem:
        message = f"In this repository {program} acts as {user} on {host}, and {fault}"
        return Problem(f"{program}-identity", message, command)

    for token in forge.token_variables:
        if env.get(token):
            return problem(f"{token} would have it act as someone unknown.", f"unset {token}")
    file = _config_file(forge, env)
    try:
        login = _logins(program, file.read_bytes() if file.exists() else b"").get(host)
    except msgspec.DecodeError:
        return problem(f"{file} cannot be read to tell who is logged in.", f"{program} auth status")
    if not (login and login.user):
        return problem("nobody is logged in there.", f"{program} auth login --hostname {host}")
    if str(login.user).lower() != user.lower():
        switch = forge.switch.format(host=host, user=user)
        return problem(f"it is logged in as {login.user}. Switch in a call of its own.", switch)
    return None


def _config_file(forge: Forge, env: Mapping[str, str]) -> Path:
    if folder := env.get(forge.folder_variable):
        return Path(folder, forge.file)
    places = Places.of(env)
    bases = (
        places.config.parent,
        places.home / ".config",
        places.home / "Library/Application Support",
    )
    files = [base / forge.folder / forge.file for base in bases]
    return next((file for file in files if file.exists()), files[0])


def _logins(program: str, content: bytes) -> dict[str, _Login | None]:
    """Return the logins in a program's config file, by host."""
    if program == "glab":
        config = msgspec.yaml.decode(content, type=_GlabConfig | None) or _GlabConfig()
        return config.hosts or {}
    return msgspec.yaml.decode(content, type=dict[str, _Login | None] | None) or {}
