"""What is known of projects, languages and hosts. knowledge.toml says what each key means."""

import tomllib
from functools import cache
from pathlib import Path

from msgspec import Struct, convert


class Language(Struct, frozen=True):
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]


class Host(Struct, frozen=True):
    takes: int = 1_000_000
    loads: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    imports: bool = False


class ContextKnowledge(Struct, frozen=True):
    instructions: tuple[str, ...]
    decisions: tuple[str, ...]
    workspaces: tuple[str, ...]
    not_projects: frozenset[str]
    languages: dict[str, Language]
    hosts: dict[str, Host]

    @property
    def instruction_files(self) -> set[str]:
        """Those that any agent may be given, or that a host reads by itself."""
        return {*self.instructions, *(name for host in self.hosts.values() for name in host.loads)}

    @property
    def manifests(self) -> list[str]:
        return [name for language in self.languages.values() for name in language.manifests]

    def host(self, name: str) -> Host:
        return self.hosts.get(name, Host())


@cache
def knowledge() -> ContextKnowledge:
    return convert(
        tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8")), ContextKnowledge
    )
