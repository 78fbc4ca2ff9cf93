import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gatepost.confinement.lfs import scratch_store
from gatepost.confinement.mechanisms import MECHANISMS, available
from gatepost.confinement.rules import RuleSources, standing_rules, with_checkout
from gatepost.confinement.variables import without_credentials
from gatepost.core.sandbox import Launch


class Confinement:
    def __init__(self, sources: RuleSources) -> None:
        self._sources = sources

    @cached_property
    def mechanism(self) -> str:
        return (
            available(self._sources.env.get("PATH", os.defpath))
            if self._sources.workspace.confine
            else "none"
        )

    def variables(self, env: Mapping[str, str]) -> Mapping[str, str]:
        sources = self._sources
        return without_credentials(env, sources.workspace.env, sources.host, sources.keys)

    @contextmanager
    def confine(
        self, argv: Sequence[str], env: Mapping[str, str], checkout: Path, *, writes: bool
    ) -> Iterator[Launch]:
        sources = self._sources
        env = self.variables(env)
        if self.mechanism == "none":
            yield argv, env
            return
        rules = with_checkout(standing_rules(sources), checkout, writes=writes)
        with scratch_store(sources.lfs, env) as with_store:
            yield [*MECHANISMS[self.mechanism](rules), *argv], with_store
