"""The output of the checks that are running, for those who watch.

What counts as evidence is in the ledger.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from msgspec import Struct

from gatepost.core.files import stamp
from gatepost.system.locks import is_held, locked

SET_UP = "set-up"  # stands for a check's name while `setup` runs


class RunningCheck(Struct, frozen=True):
    """A check that has not ended, and its output so far."""

    check: str
    output: str  # its first and last lines, with secrets redacted


def _folder(state: Path) -> Path:
    return state / "running"


@contextmanager
def kept(state: Path, goal: str, check: str) -> Iterator[Callable[[str], None]]:
    """Yield a function that replaces the output which is shown for a check.

    The file's first line names the check, and its lock tells it from one that a killed process
    left.
    """
    path = _folder(state) / f"{goal}.{os.urandom(4).hex()}"
    heading = " ".join(check.split()).encode() + b"\n"
    with locked(path), path.open("r+b", buffering=0) as file:

        def show(lines: str) -> None:
            # A full disk is no reason for a check to fail.
            with suppress(OSError):
                file.seek(0)
                file.write(heading + lines.encode())
                file.truncate()

        show("")
        try:
            yield show
        finally:
            path.unlink(missing_ok=True)


def running(state: Path, goal: str) -> list[RunningCheck]:
    """Return a goal's running checks, and remove what killed ones have left."""
    found = []
    for path in sorted(_folder(state).glob(f"{goal}.*")):
        with suppress(FileNotFoundError):
            check, _, output = path.read_bytes().decode(errors="replace").partition("\n")
            if check and is_held(path):
                found.append(RunningCheck(check, output))
            elif check:
                path.unlink(missing_ok=True)
    return found


def mark(state: Path) -> object:
    """Return a value that differs once a check has started, written or ended."""
    try:
        return [(file.name, stamp(file)) for file in _folder(state).iterdir()]
    except FileNotFoundError:
        return []
