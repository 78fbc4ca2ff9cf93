"""The composition root. Each module beside this one hands one part the ports that it needs."""

from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path

from gatepost.config import Policy
from gatepost.config.layers import file_layer, load
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.terminal import Progress, Terminal
from gatepost.git import Git
from gatepost.git.repository import find_repository
from gatepost.operators.caller import Caller, identify
from gatepost.project.clone import Clone
from gatepost.system.places import Places


class App:
    """One call's surroundings, as a surface found them."""

    def __init__(
        self,
        cwd: Path,
        env: Mapping[str, str],
        *,
        caller: Caller | None = None,
        terminal: Terminal | None = None,
        progress: Callable[[Progress], None] = lambda _: None,
    ) -> None:
        self.cwd = cwd
        self.env = env
        self.terminal = terminal
        self.progress = progress
        self.places = Places.of(env)
        self.git = Git(cwd, env)
        self._caller = caller

    @cached_property
    def caller(self) -> Caller:
        return self._caller or identify(self.places)

    @cached_property
    def clone(self) -> Clone:
        return Clone(self.git, find_repository(self.git), self.places)

    @cached_property
    def initialised_clone(self) -> Clone | None:
        """The clone, if the call is made in one where `gatepost init` has run."""
        try:
            return self.clone if self.clone.initialised else None
        except GatepostError as error:
            if error.code == ErrorCode.NO_REPOSITORY:
                return None
            raise

    @cached_property
    def policy(self) -> Policy:
        return (
            self.initialised_clone.policy
            if self.initialised_clone
            else load([file_layer(self.places.config_file)])
        )
