"""Knowing whether the process that handed a goal in is still there to see to it.

A goal's checks get its caller's variables and included files, which are digested as its
conditions. Each caller holds a shared lock on a file that is named after its conditions.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatepost.project.clone import Clone
from gatepost.system.locks import Lock, is_held, locked


@contextmanager
def present(clone: Clone, conditions: str) -> Iterator[None]:
    """Count as a caller with these conditions. On leaving, remove the files that nobody holds."""
    # Without the guard, a file could be removed between another caller's opening and locking it.
    guard = clone.lock_file("callers")
    lock = Lock(_lock_file(clone, conditions))
    with locked(guard):
        lock.acquire(wait=True, shared=True)
    try:
        yield
    finally:
        lock.release()
        with locked(guard):
            for file in guard.parent.glob("callers-*"):
                if not is_held(file, even_shared=True):
                    file.unlink(missing_ok=True)


def is_present(clone: Clone, conditions: str) -> bool:
    """Return whether some process is a caller with these conditions."""
    return is_held(_lock_file(clone, conditions), even_shared=True)


def _lock_file(clone: Clone, conditions: str) -> Path:
    return clone.lock_file(f"callers-{conditions[:16]}")
