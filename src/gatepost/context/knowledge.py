import tomllib
from functools import cache
from pathlib import Path

from msgspec import Struct, convert


class Signs(Struct, frozen=True):
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]


class Habits(Struct, frozen=True):
    takes: int = 1_000_000
    loads: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()


class Knowledge(Struct, frozen=True):
    instructions: tuple[str, ...]
    decisions: tuple[str, ...]
    workspaces: tuple[str, ...]
    not_projects: frozenset[str]
    languages: dict[str, Signs]
    hosts: dict[str, Habits]

    def habits(self, host: str) -> Habits:
        return self.hosts.get(host, Habits())


@cache
def knowledge() -> Knowledge:
    return convert(tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")), Knowledge)
