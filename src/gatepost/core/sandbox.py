"""The port for confinement, which `confinement` implements."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Protocol

Launch = tuple[Sequence[str], Mapping[str, str]]
# a `.git` directory that holds this file is thrown away, and so may be written
SCRATCH_MARK = "gatepost-scratch"


class Sandbox(Protocol):
    """Confines programs to a checkout."""

    @property
    def mechanism(self) -> str:
        """What the evidence calls it; "none" when nothing is enforced."""

    def variables(self, env: Mapping[str, str]) -> Mapping[str, str]:
        """Return those of a caller's variables that reach a confined program."""

    def confine(
        self, argv: Sequence[str], env: Mapping[str, str], checkout: Path, *, writes: bool
    ) -> AbstractContextManager[Launch]:
        """Yield the command line and environment that run a program confined to a checkout."""


class Unconfined:
    """The sandbox that enforces nothing."""

    mechanism = "none"

    def variables(self, env: Mapping[str, str]) -> Mapping[str, str]:
        return env

    @contextmanager
    def confine(
        self, argv: Sequence[str], env: Mapping[str, str], checkout: Path, *, writes: bool
    ) -> Iterator[Launch]:
        yield argv, env
