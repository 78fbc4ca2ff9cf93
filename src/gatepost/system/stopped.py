"""Finding the processes that work a clone's queue and are stopped, as by Ctrl-Z.

Such a process keeps its locks, since it may go on at any moment. Those who wait for it are told
why.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from gatepost.core.error import Problem
from gatepost.system.locks import is_held, locked


@contextmanager
def registered(folder: Path) -> Iterator[None]:
    """Let others find this process.

    The file's lock tells it from one that a killed process left.
    """
    file = folder / f"{os.getpid()}.{os.urandom(4).hex()}"
    with locked(file):
        try:
            yield
        finally:
            file.unlink(missing_ok=True)


def problems(folder: Path) -> list[Problem]:
    """Return a problem for each other registered process that is stopped."""
    pids = {int(file.stem) for file in folder.glob("*.*") if file.stem.isdigit() and is_held(file)}
    return [_problem(pid) for pid in sorted(pids - {os.getpid()}) if _is_stopped(pid)]


def _is_stopped(pid: int) -> bool:
    import psutil  # slow to import, and needed only while another process works the queue

    with suppress(psutil.Error):
        return psutil.Process(pid).status() == psutil.STATUS_STOPPED
    return False


def _problem(pid: int) -> Problem:
    message = (
        f"Process {pid} was working on the queue and is stopped, as by Ctrl-Z. Landings may wait for it "
        "until it is continued (`fg` in its terminal) or ended."
    )
    return Problem("stopped-process", message, f"kill -CONT {pid}")
