"""The policy and the gates of each directory, kept until a file that they came from changes."""

import threading
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import NamedTuple

from gatepost.actions.decision import Stage
from gatepost.app import App
from gatepost.app.context import briefing
from gatepost.app.guards import guards
from gatepost.app.judge import judge
from gatepost.app.memory import slash_command
from gatepost.app.staffing import staffing_gate
from gatepost.app.work import work_gate
from gatepost.config import organisation
from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.files import Stamp, stamp
from gatepost.session.gate_set import GateSet

_MOST = 128


class _Kept(NamedTuple):
    gate_set: GateSet
    stamps: dict[str, Stamp]
    settings: Mapping[str, str]

    @property
    def fresh(self) -> bool:
        return all(stamp(path) == it for path, it in self.stamps.items())


class GateSetCache:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = env
        self._kept: dict[str, _Kept] = {}
        self._lock = threading.Lock()

    def __call__(self, root: str) -> GateSet:
        if (kept := self._kept.get(root)) and kept.fresh:
            return kept.gate_set
        with self._lock:
            if not (kept := self._kept.get(root)) or not kept.fresh:
                kept = self._kept[root] = _load(App(Path(root), self._env), kept)
                if len(self._kept) > _MOST:
                    del self._kept[next(iter(self._kept))]
            return kept.gate_set


def _load(app: App, before: _Kept | None) -> _Kept:
    """Each file is stamped before it is read, so that a change in between is seen next time."""
    stamps = _stamps(app.places.config_file, app.cwd / ".git/config", *organisation.watched())
    if stamp(app.cwd / ".git"):
        stamps |= _git_stamps(app)
    settings = app.initialised_clone.settings if app.initialised_clone else {}
    unchanged = before and before.gate_set.policy == app.policy and before.settings == settings
    return _Kept(before.gate_set if before and unchanged else _gate_set(app), stamps, settings)


def _git_stamps(app: App) -> dict[str, Stamp]:
    try:
        stamps = _stamps(app.clone.common / "config")
    except GatepostError as error:
        if error.code != ErrorCode.NO_REPOSITORY:
            raise
        return {}
    if not (clone := app.initialised_clone):
        return stamps
    remotes = {
        key[len("remote.") : -len(".url")]
        for key in clone.settings
        if fnmatchcase(key, "remote.*.url")
    }
    refs = [clone.target_ref(it) for it in ("", *remotes)]
    files = (clone.common / it for it in (*refs, "packed-refs", "reftable/tables.list"))
    return stamps | _stamps(clone.pinned_file, clone.override_file, *files)


def _stamps(*paths: Path) -> dict[str, Stamp]:
    return {str(it): stamp(it) for it in paths}


def _gate_set(app: App) -> GateSet:
    gates = [(Stage.GUARDS, guards(app)), (Stage.WORK, work_gate(app))]
    present = [(stage, gate) for stage, gate in gates if gate]
    briefings = [partial(briefing, app)]
    command = partial(slash_command, app)
    return GateSet(app.policy, present, judge(app), briefings, command, staffing_gate(app))
