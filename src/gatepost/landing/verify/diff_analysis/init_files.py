"""The files that `gatepost init` wrote.

An operator chose them, so a first commit of them changes no gate.
"""

from collections.abc import Iterable
from pathlib import Path

from gatepost.config import POLICY_FILE
from gatepost.core.files import replace_file
from gatepost.project.clone import Clone


def remember(clone: Clone, path: str, content: bytes) -> None:
    """Keep a copy of a file that `init` wrote."""
    replace_file(_copy(clone, path), content)


def without_init_files(
    clone: Clone, base: str, commit: str, gate_changes: Iterable[str]
) -> tuple[str, ...]:
    """Return the gate changes, but for new files that are exactly as `init` wrote them."""
    return tuple(path for path in gate_changes if not _as_written(clone, base, commit, path))


def _as_written(clone: Clone, base: str, commit: str, path: str) -> bool:
    copy = _copy(clone, path)
    return (
        copy.is_file()
        and clone.git.blob(base, path) is None
        and clone.git.blob(commit, path) == copy.read_bytes()
    )


def _copy(clone: Clone, path: str) -> Path:
    return clone.pinned_file if path == POLICY_FILE else clone.state / "founding" / path
