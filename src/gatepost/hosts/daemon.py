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

PROBE_VARIABLE = (
    "GATEPOST_PROBE"  # makes the daemon note that it was reached, and refuse everything
)
FOLDER_VARIABLE = (
    "GATEPOST_DAEMON"  # tells a confined hook where the daemon is, and not to start one
)


class RunningDaemon(msgspec.Struct, frozen=True):
    pid: int
    started: float
    memory: int  # resident, in bytes
    probes: tuple[str, ...]


def folder(places: Places) -> Path:
    """It holds no secret, so that a sandbox can be given it."""
    return places.state / "daemon"


def start(env: Mapping[str, str]) -> RunningDaemon:
    """The daemon of this installation, started if need be."""
    running = send("start", env)
    assert running
    return running


def stop(env: Mapping[str, str]) -> int | None:
    """Its pid, if one was running. It finishes the decisions in hand, and is given a moment for that."""
    import psutil

    try:
        running = send("stop", env)
    except GatepostError:  # it hung, so the hook has killed it
        return None
    if running is None:
        return None
    limit = time.monotonic() + SILENCE
    with suppress(psutil.NoSuchProcess):
        while (
            psutil.Process(running.pid).status() != psutil.STATUS_ZOMBIE
            and time.monotonic() < limit
        ):
            time.sleep(0.01)
    return running.pid


def send(verb: str, env: Mapping[str, str]) -> RunningDaemon | None:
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
        cause = done.stderr.decode(errors="replace").partition("\n")[0].split(": ", 1)[-1]
        log = folder(Places.of(env)) / "log"
        look = (
            f"tail {shlex.quote(str(log))}"
            if os.path.isfile(log) and os.path.getsize(log)
            else "gatepost doctor"
        )
        raise GatepostError("daemon-failed", f"Gatepost cannot decide calls: {cause}", look)
    return msgspec.json.decode(done.stdout, type=RunningDaemon) if done.stdout else None
