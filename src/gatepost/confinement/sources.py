"""What the rules for a run are made from."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec import Struct

from gatepost.config.checks import WorkspaceSettings
from gatepost.confinement.known import expand
from gatepost.confinement.lfs import LfsStore
from gatepost.core.sandbox import Grant
from gatepost.system.places import Places


class Repository(Struct, frozen=True):
    """Where the person's repository lies."""

    git_directories: tuple[Path, ...] = ()  # its own, and those of remotes on this machine
    checkouts: tuple[Path, ...] = ()
    commands: tuple[str, ...] = ()  # the filters, merge drivers and hooks in its git config


class RuleSources(Struct, frozen=True, kw_only=True):
    """The person, the clone and the policy."""

    env: Mapping[str, str]
    places: Places
    workspace: WorkspaceSettings
    caches: Path  # where Gatepost keeps its own for this clone
    repository: Callable[[], Repository] = Repository  # asked for every run
    ledger: Path | None = None  # the clone's own state
    lfs: LfsStore | None = None
    commands: tuple[str, ...] = ()  # all that the policy runs
    keys: tuple[str, ...] = ()  # the variables that the policy says hold API keys
    unconfined: bool = False  # for this call, whatever the policy says

    @property
    def grant(self) -> Grant:
        """What the policy gives every run."""
        workspace = self.workspace
        return Grant(
            env=workspace.env,
            readable=workspace.readable,
            writable=workspace.writable,
            network=workspace.network,
        )

    def expand(self, entries: Iterable[str]) -> list[str]:
        return expand(entries, self.env, self.places.home)
