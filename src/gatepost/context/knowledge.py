"""What is known of projects and languages. knowledge.toml says what each key means."""

from functools import cache

from msgspec import Struct

from gatepost.core.data import load_data
from gatepost.core.hosts.names import INSTRUCTION_FILES
from gatepost.core.hosts.profile import profiles


class Language(Struct, frozen=True):
    suffixes: tuple[str, ...]
    manifests: tuple[str, ...]


class ContextKnowledge(Struct, frozen=True):
    decisions: tuple[str, ...]
    workspaces: tuple[str, ...]
    not_projects: frozenset[str]
    languages: dict[str, Language]

    @property
    def instruction_files(self) -> set[str]:
        """Those that any agent may be given, or that a host reads by itself."""
        loaded = (name for profile in profiles() for name in profile.context.loads)
        return {*INSTRUCTION_FILES, *loaded}

    @property
    def manifests(self) -> list[str]:
        return [name for language in self.languages.values() for name in language.manifests]


@cache
def knowledge() -> ContextKnowledge:
    return load_data("context/knowledge.toml", ContextKnowledge)
