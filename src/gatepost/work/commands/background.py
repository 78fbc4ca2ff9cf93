"""A job that outlasts the call which started it.

A host gives up on a tool long before a test suite ends.
"""

import subprocess
import sys
import time
from collections.abc import Callable, Mapping

import msgspec

from gatepost.core.error import GatepostError, Problem
from gatepost.core.files import replace_file
from gatepost.core.text import printable
from gatepost.system import process
from gatepost.system.diagnosis import diagnose
from gatepost.system.locks import Lock, locked
from gatepost.work.checkout import WorkCheckout

VERIFY = "verify"
_POLL = 0.05


class BackgroundJob:
    """One kind of job for one work.

    Its result is in the ledger. Its file says only that it has ended, and with what error.
    """

    def __init__(self, checkout: WorkCheckout, kind: str, work: str, *arguments: str) -> None:
        self._root = checkout.clone.root
        self._words = [kind, work, *arguments]
        self._lock = checkout.clone.lock_file(f"{kind}-{work}")
        self._ending = self._lock.with_suffix(".ended")

    @property
    def running(self) -> bool:
        lock = Lock(self._lock)
        try:
            return not lock.acquire(wait=False)
        finally:
            lock.release()

    def perform(self, job: Callable[[], object]) -> None:
        """Run the job and note how it ended. The background process calls this."""
        with locked(self._lock):
            problem = None
            try:
                job()
            except Exception as error:  # nobody reads what this process prints
                cause, _ = diagnose(error)
                problem = Problem(cause.code, printable(cause.message), printable(cause.next))
            replace_file(self._ending, msgspec.json.encode(problem))

    def start(self, env: Mapping[str, str]) -> "subprocess.Popen[bytes]":
        """Start a run, and return its process once that holds the lock, so that others see it."""
        argv = [sys.executable, "-EP", "-m", "gatepost.surfaces.background", *self._words]
        child = process.start(argv, cwd=self._root, env=env)
        while child.poll() is None and not self.running:
            time.sleep(_POLL)
        return child

    def wait(self, seconds: float) -> bool:
        """Wait until no run is under way, and return False if the time is up first."""
        deadline = time.monotonic() + seconds
        while self.running:
            if time.monotonic() >= deadline:
                return False
            time.sleep(_POLL)
        return True

    def join(self, env: Mapping[str, str], seconds: float, answers: Callable[[], bool]) -> bool:
        """Wait for a run, and return False if the time is up first.

        A run that is under way, or has ended with nobody waiting, will do if it still `answers` the
        caller's question. Otherwise a new one is started.
        """
        deadline = time.monotonic() + seconds
        joined = self.running
        if not self.wait(seconds):
            return False
        if self._collect(raising=joined) and answers():
            return True
        child = self.start(env)
        try:
            child.communicate(timeout=max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            return False
        if self._collect(raising=True) or child.returncode == 0:
            return True
        message = f"The background process ended with no result (exit {child.returncode})."
        raise GatepostError("interrupted", message, "gatepost work status")

    def _collect(self, *, raising: bool) -> bool:
        """Take the note of an ended run, and return whether there was one that succeeded."""
        try:
            problem = msgspec.json.decode(self._ending.read_bytes(), type=Problem | None)
        except FileNotFoundError:
            return False
        self._ending.unlink(missing_ok=True)
        if problem and raising:
            raise GatepostError(problem.code, problem.message, problem.next)
        return problem is None
