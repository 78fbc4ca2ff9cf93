"""Finds the best mechanism that works here.

Containers and security modules forbid installed ones.
"""

import os
import shutil
import sys
import threading
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gatepost.confinement.mechanisms import Mechanism
from gatepost.confinement.mechanisms.bubblewrap import Bubblewrap
from gatepost.confinement.mechanisms.landlock import Landlock
from gatepost.confinement.mechanisms.seatbelt import Seatbelt
from gatepost.confinement.network.destinations import Destinations
from gatepost.confinement.network.gateway import Gateway
from gatepost.confinement.network.upstream import Upstream
from gatepost.confinement.rules import READ, Access, Rule, Rules
from gatepost.system import process
from gatepost.system.scratch import scratch_folder

_PROBE_SECONDS = 60
_PROBING = threading.Lock()


def available(search_path: str, scratch: Path) -> Mechanism | None:
    """Return the first mechanism that works. `scratch` is on the disk that will hold the caches."""
    with _PROBING:
        return _first_that_works(search_path, scratch)


def way_to_bubblewrap(search_path: str | None) -> str:
    """Return the command that leads to the full mechanism, or says why that does not start."""
    if shutil.which("bwrap", path=search_path):
        return "bwrap --unshare-net --ro-bind / / true"
    return "sudo apt-get install bubblewrap"


@cache
def _first_that_works(search_path: str, scratch: Path) -> Mechanism | None:
    for mechanism in _candidates(search_path):
        with scratch_folder(scratch) as folder:
            if _works(mechanism, folder, search_path):
                return mechanism
    return None


def _candidates(search_path: str) -> Iterator[Mechanism]:
    if sys.platform == "darwin":
        yield Seatbelt()
        return
    # A relative entry could find a program of the candidate's.
    folders = filter(os.path.isabs, search_path.split(os.pathsep))
    program = shutil.which("bwrap", path=os.pathsep.join(folders))
    if program:
        yield Bubblewrap(program, overlays=True)
        yield Bubblewrap(program, overlays=False)
    yield Landlock()


def _works(mechanism: Mechanism, folder: Path, search_path: str) -> bool:
    """Try all that a run would ask of a mechanism, on a command that does nothing."""
    paths = {"/": READ}
    if mechanism.overlays:
        for name in "upper", "lower":
            (folder / name).mkdir()
        paths[f"{folder}/lower"] = Rule(Access.WRITE, f"{folder}/upper", (f"{folder}/lower",))
    gateway = Gateway(Destinations([]), Upstream({}))
    with gateway.serving(folder, own_loopback=mechanism.mounts) as network:
        prefix, env = mechanism.start(Rules(paths, {}, network, str(folder)), {"PATH": search_path})
        return process.succeeds([*prefix, *process.shell(":")], env=env, timeout=_PROBE_SECONDS)
