"""Runs every process other than git: checks, agents and set-up."""

import os
import selectors
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import IO

from msgspec import Struct

from gatepost.core.evidence import Ending
from gatepost.core.stop import Stop
from gatepost.system import secrets
from gatepost.system.capture import Capture

KEEPER = Path(__file__).with_name("keeper.sh")
KEPT_OUTPUT = 64 * 1024
KEPT_STDOUT = 16 * 1024 * 1024
_PR_SET_CHILD_SUBREAPER = 36
_TICK = 0.1
_LONGEST_TICK = (
    1.0  # a longer gap between two looks at a program means that this process did not run
)
_READ_SIZE = 64 * 1024
_LOUD = 1024 * 1024  # bytes of output, past which it is read in batches
_BATCH_PAUSE = 0.002
_SHOWN_PER_SECOND = 32 * 1024


class ProcessOutcome(Struct, frozen=True):
    ending: Ending
    exit_code: int
    stdout: str
    output: str  # both streams as they came, with the middle cut from a long run
    seconds: float

    @property
    def succeeded(self) -> bool:
        return self.ending is Ending.EXITED and self.exit_code == 0


class _Clock:
    """Counts the seconds for which this process was there to read a program's output.

    While it is stopped, as by Ctrl-Z, the program may be waiting at a full pipe, or may have ended long ago.
    """

    def __init__(self) -> None:
        self._last = time.monotonic()
        self._seconds = 0.0

    def read(self) -> float:
        now = time.monotonic()
        if now - self._last < _LONGEST_TICK:
            self._seconds += now - self._last
        else:
            self._seconds += _TICK
        self._last = now
        return self._seconds


class _Showing:
    """Passes on the output so far whenever it has grown, and less often the longer it is."""

    def __init__(self, output: Capture, show: Callable[[str], object]) -> None:
        self._output = output
        self._show = show
        self._shown = 0
        self._due = 0.0

    def update(self, now: float) -> None:
        if now >= self._due and self._output.total > self._shown:
            text = self._output.text()
            self._shown = self._output.total
            self._due = now + len(text) / _SHOWN_PER_SECOND
            self._show(text)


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
    known_secrets: Iterable[str] = (),
    on_output: Callable[[str], object] | None = None,
) -> ProcessOutcome:
    """Run a program with stdin closed. However it ends, nothing that it started is left running.

    `on_output` is given the output so far. No output is redacted here, but none is cut in the middle of a secret.
    """
    stop = stop or Stop()
    stop.check()
    clock = _Clock()
    heard = 0.0
    known = [*known_secrets, *secrets.values_in(env)]
    stdout = Capture(KEPT_STDOUT, known)
    output = Capture(KEPT_OUTPUT, known)
    showing = _Showing(output, on_output) if on_output else None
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
    with (
        keeper,
        stop.reaction(keeper.stdin.close),
        _reader(keeper.stdout, keeper.stderr) as streams,
    ):
        while streams.get_map():
            ended = keeper.poll() is not None
            ready = streams.select(_TICK)
            now = clock.read()
            earlier = output.total
            for key, _ in ready:
                if not (chunk := os.read(key.fd, _READ_SIZE)):
                    streams.unregister(key.fileobj)
                    continue
                heard = now
                output.add(chunk)
                if key.fileobj is keeper.stdout:
                    stdout.add(chunk)
            if showing:
                showing.update(now)
            if output.total > _LOUD and output.total - earlier < _READ_SIZE // 4:
                time.sleep(_BATCH_PAUSE)  # waking for each line would cost more than writing it did
            if ended and (not ready or now > timeout + _LONGEST_TICK):
                break  # where there is no subreaper, a stray process may hold the pipes open
            if ending is Ending.EXITED and keeper.poll() is None:
                ending = _limit_passed(now, timeout, now - heard, stall)
                if ending is not Ending.EXITED:
                    keeper.stdin.close()
        keeper.wait()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(keeper.pid, signal.SIGKILL)
    stop.check()
    return ProcessOutcome(ending, keeper.returncode, stdout.text(), output.text(), clock.read())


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
        argv,
        cwd=cwd,
        env=env,
        stdin=pipe,
        stdout=pipe,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def detach(argv: Sequence[str], *, env: Mapping[str, str]) -> None:
    """Start a program of our own that nobody waits for."""
    nowhere = subprocess.DEVNULL
    child = subprocess.Popen(
        argv, env=env, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True
    )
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
