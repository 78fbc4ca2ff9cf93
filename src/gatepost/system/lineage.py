"""Processes and their ancestors, each named so that a reused pid is not mistaken for it."""

import os
import sys
import time
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from gatepost.system.process import KEEPER

# psutil is slow to load, and most commands look at no process, so each function imports it.
if TYPE_CHECKING:
    import psutil

_SHELLS = frozenset({"sh", "bash", "dash", "zsh", "fish", "ksh"})
_RUNTIMES = frozenset({"node", "bun", "deno"})


class Process(Struct, frozen=True):
    """A running process. Its `key` is never that of a later one with the same pid."""

    pid: int
    started: float  # on Linux, by a clock that nobody can set
    argv: tuple[str, ...]
    identity: int = 0  # psutil's, where `started` moves when the clock is corrected, as on macOS

    @property
    def key(self) -> str:
        if self.identity:
            return f"{self.pid}@{self.identity}"
        return f"{self.pid}@{self.started:.2f}"

    @property
    def started_at(self) -> float:
        if sys.platform == "linux":
            return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + self.started
        return self.started

    @property
    def is_ours(self) -> bool:
        """Whether it is the keeper of an agent or a check that Gatepost started."""
        return any(word.endswith(f"/gatepost/system/{KEEPER.name}") for word in self.argv[1:2])

    @property
    def is_shell(self) -> bool:
        return bool(self.argv) and os.path.basename(self.argv[0]).lstrip("-") in _SHELLS

    def runs(self, host: str) -> bool:
        """Return whether the process is a host's program, even as a script under Node."""
        program, *words = [word for word in self.argv if not word.startswith("-")] or [""]
        if os.path.basename(program) in _RUNTIMES and words:
            program = words[0]
        named = os.path.basename(program).lstrip(".").partition(".")[0] == host
        return named or f"/{host}-" in program.partition("/node_modules/")[2]


def _started(process: "psutil.Process") -> float:
    import psutil

    started = process.create_time()
    if sys.platform == "linux":
        started -= psutil.boot_time()
    return round(started, 2)


def _described(process: "psutil.Process") -> Process:
    import psutil

    argv: list[str] = []
    with suppress(psutil.AccessDenied):
        argv = process.cmdline()
    identity = 0 if sys.platform == "linux" else hash(process)
    return Process(process.pid, _started(process), tuple(argv), identity)


def lineage(pid: int) -> tuple[Process, ...]:
    """Return a process, then its parent and so on. Those that have just ended are left out."""
    import psutil

    line: list[Process] = []
    with suppress(psutil.Error):
        while pid and len(line) < 256:
            process = psutil.Process(pid)
            line.append(_described(process))
            pid = process.ppid()
    return tuple(line)


@lru_cache(maxsize=128)
def _lineage_of(process: "psutil.Process") -> tuple[Process, ...]:
    return lineage(process.pid)


def behind(pid: int) -> tuple[Process, ...]:
    """Return the lineage of whatever ran a hook or a server, past any `sh -c` that it used."""
    import psutil

    if not pid:
        return ()
    try:
        line = _lineage_of(psutil.Process(psutil.Process(pid).ppid()))
    except psutil.Error:
        return ()
    if line and line[0].is_shell and "-c" in line[0].argv[:3]:
        return line[1:]
    return line


def first_environment(process: Process) -> dict[str, str]:
    """Return the variables that a process was started with, or none if they cannot be read."""
    import psutil

    try:
        return psutil.Process(process.pid).environ()
    except psutil.Error:
        return {}


def is_running(key: str) -> bool:
    import psutil

    try:
        return bool(key) and _described(psutil.Process(int(key.partition("@")[0]))).key == key
    except psutil.Error:
        return False
