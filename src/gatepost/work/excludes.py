"""What the work gate has git ignore in one clone, through `info/exclude`, which is never committed."""

from collections.abc import Iterable
from pathlib import Path

from gatepost.clone import Clone
from gatepost.core.files import replace_file


def exclude_caches(clone: Clone) -> None:
    """Or running the tests would change the tree, and what they left would have to be committed with the work."""
    heading, *patterns = Path(__file__).with_name("caches.txt").read_bytes().splitlines()
    with clone.repository_lock():
        if heading not in _lines(clone):
            exclude(clone, [heading, *patterns])


def exclude(clone: Clone, patterns: Iterable[bytes]) -> None:
    """The caller holds the repository's lock."""
    known = _lines(clone)
    if new := [it for it in patterns if it not in known]:
        replace_file(clone.common / "info/exclude", b"\n".join([*known, *new, b""]))


def _lines(clone: Clone) -> list[bytes]:
    file = clone.common / "info/exclude"
    return file.read_bytes().splitlines() if file.exists() else []
