"""Runs every process other than git: checks, agents and set-up."""

import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import IO

from msgspec import Struct

from gatepost.core.evidence import Ending
from gatepost.core.stop import Stop

KEEPER = Path(__file__).with_name("keeper.sh")
KEPT_OUTPUT = 64 * 1024
KEPT_STDOUT = 16 * 1024 * 1024
_PR_SET_CHILD_SUBREAPER = 36
_TICK = 0.1


class Outcome(Struct, frozen=True):
    ending: Ending
    exit_code: int
    stdout: str
    output: str  # both streams as they came, with the middle cut from a long run
    seconds: float

    @property
    def succeeded(self) -> bool:
        return self.ending is Ending.EXITED and self.exit_code == 0


class _Capture:
    """The start and the end of a stream, in bounded memory."""

    def __init__(self, limit: int) -> None:
        self._head, self._limit = limit // 4, limit
        self._data = bytearray()
        self._cut = 0

    def add(self, chunk: bytes) -> None:
        self._data += chunk
        if len(self._data) > 2 * self._limit:
            self._trim()

    def _trim(self) -> None:
        excess = max(0, len(self._data) - self._limit)
        del self._data[self._head : self._head + excess]
        self._cut += excess

    def text(self) -> str:
        self._trim()
        gap = f"\n[{self._cut:,} bytes left out]\n".encode() if self._cut else b""
        return (self._data[: self._head] + gap + self._data[self._head :]).decode(errors="replace")


def shell(command: str) -> list[str]:
    return ["/bin/sh", "-c", command]


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    timeout: float,
    stall: float | None = None,
    stop: Stop | None = None,
    on_output: Callable[[bytes], object] | None = None,
) -> Outcome:
    """Run a program with stdin closed. However it ends, nothing that it started is left running."""
    stop = stop or Stop()
    stop.check()
    started = heard = time.monotonic()
    stdout, output = _Capture(KEPT_STDOUT), _Capture(KEPT_OUTPUT)
    ending = Ending.EXITED
    keeper = subprocess.Popen(
        ["/bin/sh", str(KEEPER), *argv],
        cwd=cwd,
        env=env,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=_subreaper(),
    )
    assert keeper.stdin and keeper.stdout and keeper.stderr
    with keeper, stop.reaction(keeper.stdin.close), _reader(keeper.stdout, keeper.stderr) as streams:
        while streams.get_map():
            ended = keeper.poll() is not None
            ready = streams.select(_TICK)
            now = time.monotonic()
            for key, _ in ready:
                if not (chunk := os.read(key.fd, 65536)):
                    streams.unregister(key.fileobj)
                    continue
                heard = now
                output.add(chunk)
                if key.fileobj is keeper.stdout:
                    stdout.add(chunk)
                if on_output:
                    on_output(chunk)
            if ended and not ready:
                break  # where there is no subreaper, a stray process may hold the pipes open
            if ending is Ending.EXITED:
                ending = _limit_passed(now - started, timeout, now - heard, stall)
                if ending is not Ending.EXITED:
                    keeper.stdin.close()
        keeper.wait()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(keeper.pid, signal.SIGKILL)
    stop.check()
    return Outcome(ending, keeper.returncode, stdout.text(), output.text(), time.monotonic() - started)


def succeeds(argv: Sequence[str], *, env: Mapping[str, str], timeout: float) -> bool:
    """Try a program that starts nothing lasting. That needs no keeper, and so no costly copy of this process."""
    try:
        done = subprocess.run(
            argv,
            cwd="/",
            env=env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout,
            start_new_session=True,
        )
    except (OSError, subprocess.TimeoutExpired):
        return False
    return not done.returncode


def start(argv: Sequence[str], *, cwd: Path, env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
    """Start a program of our own that is spoken to in lines, and that leaves when its stdin closes."""
    pipe = subprocess.PIPE
    return subprocess.Popen(
        argv, cwd=cwd, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True
    )


def detach(argv: Sequence[str], *, env: Mapping[str, str]) -> None:
    """Start a program of our own that nobody waits for."""
    nowhere = subprocess.DEVNULL
    child = subprocess.Popen(argv, env=env, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
    threading.Thread(target=child.wait, daemon=True).start()


def _limit_passed(running: float, timeout: float, silent: float, stall: float | None) -> Ending:
    if running > timeout:
        return Ending.TIMED_OUT
    return Ending.STALLED if stall is not None and silent > stall else Ending.EXITED


def _reader(*pipes: IO[bytes]) -> selectors.BaseSelector:
    selector = selectors.DefaultSelector()
    for pipe in pipes:
        selector.register(pipe, selectors.EVENT_READ)
    return selector


@cache
def _subreaper() -> Callable[[], object] | None:
    if sys.platform != "linux":
        return None
    import ctypes

    return partial(ctypes.CDLL(None).prctl, _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
