import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gatepost.confinement.known import known
from gatepost.confinement.mechanisms import MECHANISMS, available
from gatepost.confinement.rules import Surroundings, standing_rules, with_checkout
from gatepost.confinement.variables import without_credentials
from gatepost.core.sandbox import Launch


class Confinement:
    def __init__(self, around: Surroundings) -> None:
        self._around = around

    @cached_property
    def mechanism(self) -> str:
        return available(self._around.env.get("PATH", os.defpath)) if self._around.workspace.confine else "none"

    def warm(self) -> None:
        if self.mechanism != "none":
            known()

    @contextmanager
    def confine(self, argv: Sequence[str], env: Mapping[str, str], checkout: Path, *, writes: bool) -> Iterator[Launch]:
        around = self._around
        env = without_credentials(env, around.workspace.env, around.host, around.keys)
        if self.mechanism == "none":
            yield argv, env
            return
        rules = with_checkout(standing_rules(around), checkout, writes=writes)
        yield [*MECHANISMS[self.mechanism](rules), *argv], env
