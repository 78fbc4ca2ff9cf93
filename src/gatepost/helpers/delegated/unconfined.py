"""Where the operating system cannot keep a reader from writing, its checkout is compared before and after."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gatepost.core.error import GatepostError
from gatepost.core.text import listed
from gatepost.git import Git
from gatepost.helpers.records import Helper
from gatepost.helpers.store import HelperStore


@contextmanager
def compared(store: HelperStore, helper: Helper, git: Git) -> Iterator[None]:
    """Changes are always reported.

    They fail the reader unless another agent was let write there meanwhile.
    """
    with store.database.transaction():
        store.change(helper, alone=not store.writer(helper.checkout))
    before = _contents(git)
    try:
        yield
    finally:
        changed = tuple(sorted({path for path, _ in before ^ _contents(git)}))
        helper = store.change(helper, changed=changed)
    if changed and helper.alone:
        message = (
            f"{listed(changed)} changed while it ran. A {helper.role} may change nothing, and it ran unconfined. "
            "Nothing was undone."
        )
        raise GatepostError("reader-changed-files", message, "git status")


def _contents(git: Git) -> set[tuple[str, str]]:
    """It writes nothing, since the repository may not be one that Gatepost governs."""
    paths = git.fields("ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return {
        ("HEAD", git.resolve("HEAD") or ""),
        *((path, _content(git.cwd / path)) for path in paths),
    }


def _content(path: Path) -> str:
    try:
        if path.is_symlink():
            return os.readlink(path)
        if not path.is_file():
            return "directory" if path.is_dir() else "absent"
        with path.open("rb") as file:
            return f"{path.stat().st_mode} {hashlib.file_digest(file, 'sha256').hexdigest()}"
    except OSError as error:
        return str(error.errno)
