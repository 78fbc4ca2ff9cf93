"""The packaged knowledge of where caches and credentials lie."""

import os
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct, field

_XDG = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}


class Cloud(Struct, frozen=True, forbid_unknown_fields=True):
    files: tuple[str, ...]
    variables: tuple[str, ...]


class Host(Struct, frozen=True, forbid_unknown_fields=True):
    home: tuple[str, ...]  # the first that applies; `login` and `settings` lie in it
    login: tuple[str, ...]
    variables: tuple[str, ...]
    settings: tuple[str, ...] = ()
    state: tuple[str, ...] = ()
    clouds: dict[str, str] = field(default_factory=dict)


class ConfinementKnowledge(Struct, frozen=True, forbid_unknown_fields=True):
    scratch: tuple[str, ...]
    layers: tuple[str, ...]
    credentials: tuple[str, ...]
    mixed: tuple[str, ...]
    settings: tuple[str, ...]
    variables: tuple[str, ...]
    caches: dict[str, tuple[str, ...]]
    hosts: dict[str, Host]
    clouds: dict[str, Cloud]

    def clouds_of(self, host: str, env: Mapping[str, str]) -> list[Cloud]:
        return [
            self.clouds[name] for switch, name in self.hosts[host].clouds.items() if env.get(switch)
        ]


@cache
def known() -> ConfinementKnowledge:
    return msgspec.convert(
        tomllib.loads(Path(__file__).with_name("known.toml").read_text()), ConfinementKnowledge
    )


def expand(entries: Iterable[str], env: Mapping[str, str], home: Path) -> list[str]:
    """Leaves out each entry whose variable is not set to an absolute path."""
    paths = []
    for entry in entries:
        first, slash, rest = entry.partition("/")
        if first == "~":
            first = str(home)
        elif first.startswith("$"):
            name = first[1:]
            first = env.get(name, "")
            if not os.path.isabs(first):
                if name not in _XDG:
                    continue
                first = f"{home}/{_XDG[name]}"
        paths.append(first + slash + rest)
    return paths
