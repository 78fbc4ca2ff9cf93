"""Which account `gh` or `glab` would act as, told from its own config file and without the network."""

from collections.abc import Mapping
from pathlib import Path

import msgspec
from msgspec import Struct

from gatepost.core.error import Problem
from gatepost.system.places import Places
from gatepost.work.guards.known import Forge, known


class _Login(Struct, frozen=True):
    user: str | int | None = None


class _GlabConfig(Struct, frozen=True):
    hosts: dict[str, _Login | None] | None = None


def account_problem(program: str, expected: str, env: Mapping[str, str]) -> Problem | None:
    forge = known().forges[program]
    user, _, host = expected.partition("@")
    host = host or forge.host
    code = f"{program}-identity"
    switch = forge.switch.format(host=host, user=user)
    wanted = f"In this repository {program} acts as {user} on {host}"
    if token := next((name for name in forge.token_variables if env.get(name)), None):
        return Problem(
            code, f"{wanted}, and {token} would have it act as someone unknown.", f"unset {token}"
        )
    file = _config_file(forge, env)
    try:
        login = _logins(program, file.read_bytes() if file.exists() else b"").get(host)
    except msgspec.DecodeError:
        return Problem(
            code,
            f"{wanted}, and {file} cannot be read to tell who is logged in.",
            f"{program} auth status",
        )
    if not (login and login.user):
        return Problem(
            code,
            f"{wanted}, and nobody is logged in there.",
            f"{program} auth login --hostname {host}",
        )
    if str(login.user).lower() != user.lower():
        return Problem(
            code,
            f"{wanted}, and it is logged in as {login.user}. Switch in a call of its own.",
            switch,
        )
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
    if program == "glab":
        config = msgspec.yaml.decode(content, type=_GlabConfig | None)
        return (config.hosts if config else None) or {}
    return msgspec.yaml.decode(content, type=dict[str, _Login | None] | None) or {}
