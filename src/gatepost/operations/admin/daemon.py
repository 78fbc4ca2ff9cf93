"""The process that answers hooks. It starts on demand, and leaves when idle."""

import time

from msgspec import Struct

from gatepost.app import App
from gatepost.hosts import daemon
from gatepost.operations import Changes, Who, operation


class DaemonStatus(Struct, frozen=True):
    """Whether the daemon runs, for how long, and in how much memory."""

    running: bool
    log: str
    pid: int | None = None
    seconds: int = 0
    megabytes: int = 0


class DaemonStopped(Struct, frozen=True):
    """Whether there was a daemon to stop."""

    stopped: bool
    pid: int | None


@operation("daemon status", Who.ANYONE, Changes.NOTHING)
def status(app: App) -> DaemonStatus:
    """Say whether the daemon is running."""
    log = str(daemon.folder(app.places) / "log")
    if not (running := daemon.send("status", app.env)):
        return DaemonStatus(False, log)
    return DaemonStatus(
        True, log, running.pid, int(time.time() - running.started), running.memory >> 20
    )


@operation("daemon stop", Who.ANYONE, Changes.MORE)
def stop(app: App) -> DaemonStopped:
    """Stop the daemon. The next tool call starts it again."""
    pid = daemon.stop(app.env)
    return DaemonStopped(pid is not None, pid)
