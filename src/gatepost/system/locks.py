"""Kernel locks: freed the moment that their holder dies, and never taken from one that is only stopped."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class Lock:
    """One holder at a time, between threads as between processes. Each holder makes its own Lock."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._descriptor: int | None = None

    @property
    def held(self) -> bool:
        return self._descriptor is not None

    def acquire(self, *, wait: bool, shared: bool = False) -> bool:
        """Take the lock, and return whether it is now held."""
        if self.held:
            return True
        self.path.parent.mkdir(parents=True, exist_ok=True)
        operation = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        if not wait:
            operation |= fcntl.LOCK_NB
        descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600)
        try:
            fcntl.flock(descriptor, operation)
            self._descriptor = descriptor
        except BlockingIOError:
            pass
        finally:
            if not self.held:
                os.close(descriptor)
        return self.held

    def release(self) -> None:
        if self._descriptor is not None:
            # Closing is not enough while a child that another thread has just forked shares the
            # descriptor.
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
            os.close(self._descriptor)
            self._descriptor = None


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[None]:
    """Hold a lock for the block, waiting for it if need be."""
    lock = Lock(path)
    lock.acquire(wait=True, shared=shared)
    try:
        yield
    finally:
        lock.release()


def is_held(path: Path, *, even_shared: bool = False) -> bool:
    """Return whether a lock has an exclusive holder, or with `even_shared` any holder.

    The first looks with a shared lock, so that those who only look do not hinder each other.
    """
    probe = Lock(path)
    try:
        return path.exists() and not probe.acquire(wait=False, shared=not even_shared)
    finally:
        probe.release()
