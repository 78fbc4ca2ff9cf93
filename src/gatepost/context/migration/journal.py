"""Files that appear whole, once, and never change.

Whoever comes second takes what the first one wrote.
"""

import os
import re
import shlex
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec
import psutil

from gatepost.core.error import GatepostError

T = TypeVar("T")
DRAFT = ".gatepost-draft-"


def publish(path: Path, content: bytes, mode: int = 0o644) -> None:
    """Create a file, whole and durably. It does nothing if the name is taken."""
    if os.path.lexists(path):
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(
        f"{DRAFT}{os.getpid()}-{threading.get_native_id()}-{os.urandom(4).hex()}"
    )
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileExistsError):
            os.link(draft, path)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def sweep(folder: Path, *, deep: bool = False) -> None:
    """Remove the drafts of processes that died."""
    pattern = f"**/{DRAFT}*" if deep else f"{DRAFT}*"
    for draft in list(folder.glob(pattern)):
        owner = re.match(r"\d{1,9}(?=-)", draft.name.removeprefix(DRAFT))
        if owner and not psutil.pid_exists(int(owner[0])):
            draft.unlink(missing_ok=True)


def move_aside(folder: Path) -> str:
    """Return the command that moves a corrupt folder aside."""
    return shlex.join(["mv", str(folder), f"{folder}.corrupt"])


class Journal:
    """One migration's phases."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def read(self, phase: str, kind: type[T]) -> T | None:
        """Return a phase's result, or None if it is not done."""
        file = self._folder / f"{phase}.json"
        try:
            return msgspec.json.decode(file.read_bytes(), type=kind)
        except FileNotFoundError:
            return None
        except (ValueError, RecursionError) as error:
            message = f"The journal {file} is corrupt: {error}. Move it aside; the backup stays."
            raise GatepostError(
                "journal-corrupt", message, move_aside(self._folder.parent)
            ) from None

    def phase(self, phase: str, kind: type[T], do: Callable[[], T]) -> T:
        """Return a phase's result, after running `do` if there is none yet.

        `do` must be safe to run twice, even at once. Only one of its results is ever published.
        """
        while (done := self.read(phase, kind)) is None:
            publish(
                self._folder / f"{phase}.json",
                msgspec.json.format(msgspec.json.encode(do())) + b"\n",
                0o444,
            )
        return done
