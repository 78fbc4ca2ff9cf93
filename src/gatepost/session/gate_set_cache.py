"""The policy and the gates of each directory, kept until a file that they came from changes."""

import threading
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Generic, NamedTuple, Protocol, TypeVar

from gatepost.config import Policy, organisation
from gatepost.core.files import Stamp, stamp
from gatepost.project.clone import Clone
from gatepost.session.gate_set import GateSet
from gatepost.system.places import Places

_MOST_KEPT = 128


class Directory(Protocol):
    """A directory's surroundings, each of which is read when it is first asked for."""

    places: Places

    @property
    def repository(self) -> Clone | None: ...

    @property
    def initialised_clone(self) -> Clone | None: ...

    @property
    def policy(self) -> Policy: ...


D = TypeVar("D", bound=Directory)


class _Kept(NamedTuple):
    gate_set: GateSet
    stamps: dict[str, Stamp]
    git_settings: Mapping[str, str]

    @property
    def fresh(self) -> bool:
        return all(stamp(path) == earlier for path, earlier in self.stamps.items())


class GateSetCache(Generic[D]):
    """Returns a directory's gates, and builds them anew when its policy or git config changes."""

    def __init__(self, open_directory: Callable[[Path], D], build: Callable[[D], GateSet]) -> None:
        self._open_directory = open_directory
        self._build = build
        self._kept: dict[str, _Kept] = {}
        self._lock = threading.Lock()

    def __call__(self, root: str) -> GateSet:
        kept = self._kept.get(root)
        if kept and kept.fresh:
            return kept.gate_set
        with self._lock:
            kept = self._kept.get(root)  # another thread may have loaded it meanwhile
            if not kept or not kept.fresh:
                kept = self._load(Path(root), kept)
                self._kept[root] = kept
                if len(self._kept) > _MOST_KEPT:
                    oldest = next(iter(self._kept))
                    del self._kept[oldest]
            return kept.gate_set

    def _load(self, root: Path, before: _Kept | None) -> _Kept:
        """Read a directory's policy, and keep the earlier gates if nothing has changed for them.

        Each file is stamped before it is read, so that a change in between is seen next time.
        """
        directory = self._open_directory(root)
        user_config = directory.places.config_file
        stamps = _stamps(user_config, root / ".git/config", *organisation.watched())
        if stamp(root / ".git") and directory.repository:
            stamps |= _stamps(directory.repository.common / "config")
            if directory.initialised_clone:
                stamps |= _policy_stamps(directory.initialised_clone)
        clone = directory.initialised_clone
        settings = clone.settings if clone else {}
        same_policy = before and before.gate_set.policy == directory.policy
        if before and same_policy and before.git_settings == settings:
            return _Kept(before.gate_set, stamps, settings)
        return _Kept(self._build(directory), stamps, settings)


def _policy_stamps(clone: Clone) -> dict[str, Stamp]:
    """Stamp the clone's own policy files, and every file in which the target's ref may be."""
    remotes = {
        key.removeprefix("remote.").removesuffix(".url")
        for key in clone.settings
        if fnmatchcase(key, "remote.*.url")
    }
    refs = [clone.target_ref(remote) for remote in ("", *remotes)]
    ref_files = [clone.common / name for name in (*refs, "packed-refs", "reftable/tables.list")]
    return _stamps(clone.pinned_file, clone.override_file, *ref_files)


def _stamps(*paths: Path) -> dict[str, Stamp]:
    return {str(path): stamp(path) for path in paths}
