"""The daemon as other processes meet it: through the hook."""

import os
import shlex
import subprocess
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from gatepost.core.error import GatepostError
from gatepost.hook_client import SILENCE
from gatepost.hosts.commands import hook_argv
from gatepost.system.places import Places

# Makes the daemon note that it was reached, and refuse everything.
PROBE_VARIABLE = "GATEPOST_PROBE"
# Tells a confined hook where the daemon is, and not to start one.
FOLDER_VARIABLE = "GATEPOST_DAEMON"


class RunningDaemon(msgspec.Struct, frozen=True):
    """What a daemon says of itself."""

    pid: int
    started: float
    memory: int  # resident, in bytes
    probes: tuple[str, ...]


def folder(places: Places) -> Path:
    """Return the daemon's folder. The folder holds no secret, so that a sandbox can be given it."""
    return places.state / "daemon"


def start(env: Mapping[str, str]) -> RunningDaemon:
    """Return the daemon of this installation, and start it if need be."""
    running = send("start", env)
    assert running
    return running


def stop(env: Mapping[str, str]) -> int | None:
    """Stop the daemon, wait briefly for its last decisions, and return its pid if one ran."""
    import psutil

    try:
        running = send("stop", env)
    except GatepostError:  # it hung, so the hook has killed it
        return None
    if running is None:
        return None
    limit = time.monotonic() + SILENCE
    with suppress(psutil.NoSuchProcess):
        stopping = psutil.Process(running.pid)
        while stopping.status() != psutil.STATUS_ZOMBIE and time.monotonic() < limit:
            time.sleep(0.01)
    return running.pid


def send(verb: str, env: Mapping[str, str]) -> RunningDaemon | None:
    """Put a request to the daemon through the hook. Return None if no daemon runs."""
    # Not through `process`, which would end the daemon together with the hook that started it.
    # In its own session, so that Ctrl-C does not pass for a failure of the daemon, and fail a goal.
    done = subprocess.run(
        hook_argv(verb),
        env=env,
        cwd=os.sep,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        start_new_session=True,
    )
    if done.returncode:
        raise _failure(done.stderr.decode(errors="replace"), Places.of(env))
    if not done.stdout:
        return None
    return msgspec.json.decode(done.stdout, type=RunningDaemon)


def _failure(complaint: str, places: Places) -> GatepostError:
    cause = complaint.partition("\n")[0].split(": ", 1)[-1]
    log = folder(places) / "log"
    next_command = "gatepost doctor"
    if os.path.isfile(log) and os.path.getsize(log):
        next_command = f"tail {shlex.quote(str(log))}"
    return GatepostError("daemon-failed", f"Gatepost cannot decide calls: {cause}", next_command)
