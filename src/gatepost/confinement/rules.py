"""What a confined process may do with each path. All is readable, and then the nearest rule above a path decides."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Literal

from msgspec import Struct

from gatepost.config.checks import WorkspaceSettings
from gatepost.confinement.known import entries_of, expand, known
from gatepost.confinement.lfs import LfsStore
from gatepost.core.hosts.names import HOST_NAMES
from gatepost.core.hosts.profile import profile_of
from gatepost.core.sandbox import SCRATCH_MARK
from gatepost.system.places import Places

# A "layer" is read, but takes new entries that only this process sees. Without mounts it is merely read.
Access = Literal["hidden", "read", "layer", "write"]
Rules = dict[str, Access]  # by real path

_HOLDS_CREDENTIAL = (
    r'(?i)token|passw|secret|_auth|"auth"|^BUNDLE_\w+__\w+: "[^/\s]+:|://[^\s/:@]*:[^\s/@]+@'
)
_MOST_ENTRIES = 200  # of a layer, since each is a mount
_PROGRAM = (sys.prefix, str(Path(__file__).parents[1]))


class HostPaths(Struct, frozen=True):
    """The paths of one run of a host, beyond those that are known for every run of it."""

    host: str
    readable: tuple[Path, ...] = ()  # what its hooks need, even inside a hidden directory
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()


class RuleSources(Struct, frozen=True, kw_only=True):
    env: Mapping[str, str]
    places: Places
    workspace: WorkspaceSettings
    # the git directory, the user's own checkouts, and remotes on this machine
    repository: Callable[[], list[Path]]
    ledger: Path | None  # the clone's own state
    keys: tuple[str, ...] = ()  # the variables that the policy says hold API keys
    host_paths: HostPaths | None = None
    lfs: LfsStore | None = None

    @property
    def host(self) -> str | None:
        return self.host_paths.host if self.host_paths else None

    def expand(self, entries: Iterable[str]) -> list[str]:
        return expand(entries, self.env, self.places.home)


def standing_rules(sources: RuleSources) -> Rules:
    """Everything but the checkout. Of two rules for one path the later stands."""
    places = sources.places
    workspace = sources.workspace
    ours = [places.config, places.cache]
    private = [places.state, *filter(None, [sources.ledger])]
    _make_directories([*ours, *private])
    return {
        **_rule("write", _caches(sources)),
        **_rule("read", [places.home, *_PROGRAM, *sources.expand(known().settings)]),
        **_rule("layer", _layers(sources)),
        **_rule("write", sources.expand(known().scratch)),
        **_rule("hidden", _credentials(sources)),
        **(_host_rules(sources, sources.host_paths) if sources.host_paths else {}),
        **_rule("read", [*ours, *sources.repository()]),
        **_rule("read", [*_named(sources, workspace.readable), *_granted_by_variable(sources)]),
        **_rule("write", _named(sources, workspace.writable)),
        **_rule("hidden", private),
    }


def with_checkout(standing: Rules, checkout: Path, *, writes: bool) -> Rules:
    """The rules that change anything, each after those above it."""
    inside = f"{os.path.realpath(checkout)}/"
    rules = {
        path: access
        for path, access in standing.items()
        if access != "layer" or not path.startswith(inside)
    }
    rules |= _rule("write" if writes else "read", [checkout])
    if (checkout / ".git").is_symlink() or not (checkout / ".git" / SCRATCH_MARK).exists():
        rules |= _rule("read", [checkout / ".git"])
    needed: Rules = {}
    for path in sorted(rules):
        above = access_to(path, needed)
        if rules[path] == above:
            continue
        if above == "write":
            # Renaming a directory above a protected path would move the protection away with it.
            needed |= {
                parent: "write"
                for parent in _parents(path)[::-1]
                if access_to(parent, needed) == "write"
            }
        needed[path] = rules[path]
    return needed


def access_to(path: str, rules: Rules) -> Access:
    access: Access = next(
        (rules[above] for above in (path, *_parents(path)) if above in rules), "read"
    )
    return "read" if access == "layer" and path not in rules else access


@lru_cache(maxsize=1024)
def _parents(path: str) -> tuple[str, ...]:
    parent = os.path.dirname(path)
    return () if parent == path else (parent, *_parents(parent))


def _rule(access: Access, paths: Iterable[str | Path]) -> Rules:
    return {os.path.realpath(path): access for path in paths if os.path.exists(path)}


def _make_directories(paths: Iterable[str | Path]) -> None:
    """A rule needs its path to exist. What cannot be made here cannot be made under confinement either."""
    for path in paths:
        with suppress(OSError):
            os.makedirs(path, mode=0o700, exist_ok=True)


def _named(sources: RuleSources, entries: Iterable[str]) -> list[str]:
    return [path for path in sources.expand(entries) if os.path.isabs(path)]


def _granted_by_variable(sources: RuleSources) -> list[str]:
    """Naming a variable such as KUBECONFIG would be no use without the file that it points to."""
    patterns = [f"${pattern}" for pattern in sources.workspace.env]
    return sources.expand(
        entry
        for entry in known().credentials
        if any(fnmatchcase(entry, pattern) for pattern in patterns)
    )


def _layers(sources: RuleSources) -> list[str]:
    opened = _rule("write", _named(sources, sources.workspace.writable))
    layers = []
    for path in map(os.path.realpath, sources.expand(known().layers)):
        with suppress(OSError):
            if (
                path != "/"
                and access_to(path, opened) != "write"
                and len(os.listdir(path)) <= _MOST_ENTRIES
            ):
                layers.append(path)
    return layers


def _caches(sources: RuleSources) -> list[str]:
    caches = []
    for program, entries in known().caches.items():
        caches += (paths := sources.expand(entries))
        if not all(map(os.path.exists, paths)) and shutil.which(
            program, path=sources.env.get("PATH")
        ):
            _make_directories(paths)
    _make_directories(
        path for path in _named(sources, sources.workspace.writable) if not os.path.exists(path)
    )
    return caches


def _credentials(sources: RuleSources) -> list[str]:
    logins = [
        f"{home}/{file}"
        for name in HOST_NAMES
        if name != sources.host
        for home in sources.expand(entries_of(profile_of(name).folders.data))
        for file in profile_of(name).login.files
    ]
    return [
        *sources.expand(known().credentials),
        *logins,
        *filter(_holds_credential, sources.expand(known().mixed)),
    ]


def _holds_credential(path: str) -> bool:
    try:
        text = Path(path).read_text(errors="replace")
    except OSError:
        return False
    return re.search(_HOLDS_CREDENTIAL, text, re.MULTILINE) is not None


def _host_rules(sources: RuleSources, host_paths: HostPaths) -> Rules:
    host = profile_of(host_paths.host)
    home = sources.expand(entries_of(host.folders.data))[0]
    state = [home, *sources.expand(host.confinement.state)]
    settings = [os.path.join(home, entry) for entry in sources.expand(host.confinement.settings)]
    _make_directories([*state, *map(os.path.dirname, settings)])
    for path in settings:
        # An empty setting holds the place, so that the agent cannot write one that the user's next session would obey.
        with suppress(OSError), open(path, "x") as file:
            file.write("{}\n" if path.endswith(".json") else "")
    clouds = [
        file
        for cloud in known().clouds_of(host_paths.host, sources.env)
        for file in sources.expand(cloud.files)
    ]
    return {
        **_rule("write", [*state, *host_paths.writable]),
        **_rule("read", [*settings, *clouds, *host_paths.readable]),
        **_rule("hidden", host_paths.hidden),
    }
