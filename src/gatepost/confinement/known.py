"""The packaged knowledge of where caches and credentials lie."""

import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path

from msgspec import Struct

from gatepost.core.data import load_data
from gatepost.core.hosts.profile import Folder, profile_of

_XDG = {
    "XDG_CACHE_HOME": ".cache",
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_STATE_HOME": ".local/state",
}


class Cloud(Struct, frozen=True, forbid_unknown_fields=True):
    files: tuple[str, ...]
    variables: tuple[str, ...]


class ConfinementKnowledge(Struct, frozen=True, forbid_unknown_fields=True):
    scratch: tuple[str, ...]
    layers: tuple[str, ...]
    credentials: tuple[str, ...]
    mixed: tuple[str, ...]
    settings: tuple[str, ...]
    variables: tuple[str, ...]
    caches: dict[str, tuple[str, ...]]
    clouds: dict[str, Cloud]

    def clouds_of(self, host: str, env: Mapping[str, str]) -> list[Cloud]:
        return [
            self.clouds[name]
            for switch, name in profile_of(host).login.clouds.items()
            if env.get(switch)
        ]


@cache
def known() -> ConfinementKnowledge:
    return load_data("confinement/known.toml", ConfinementKnowledge)


def entries_of(folder: Folder) -> list[str]:
    """Return the places of a host's folder as entries for `expand`, the one that applies first."""
    return [os.path.normpath(f"${folder.variable}/{folder.below}"), folder.usual]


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
