from typing import Annotated, Literal

from msgspec import Meta

from gatepost.config.patterns import require_valid
from gatepost.config.section import Seconds, Section


class Check(Section, frozen=True):
    run: Annotated[str, Meta(min_length=1)]  # by `sh -c`, at the root of the tree under test
    at: tuple[Literal["commit", "land"], ...] = ("commit", "land")  # the gates that run it
    paths: tuple[
        str, ...
    ] = ()  # gitignore patterns; with any, it runs only when a changed path matches
    timeout: Seconds = 1800  # seconds after which it is ended, and fails
    exclusive: bool = False  # never run beside another candidate's checks

    def __post_init__(self) -> None:
        require_valid(self.paths)


class WorkspaceSettings(Section, frozen=True):
    setup: str = ""  # prepares a checkout, once for each candidate
    keep: tuple[
        str, ...
    ] = ()  # what may survive between candidates, as a warm start for `setup` or as a check's cache
    timeout: Seconds = 1800  # seconds for `setup`
    env: tuple[str, ...] = ()  # variables that agents and checks get although they hold credentials
    writable: tuple[str, ...] = ()  # further paths that confined agents and checks may write
    readable: tuple[
        str, ...
    ] = ()  # hidden credential files that they may read after all, such as ~/.npmrc
    confine: bool = True  # have the operating system confine agents and checks
