"""What the work gate has git ignore in one clone, through `info/exclude`, which is never committed."""

import codecs
from collections.abc import Iterable
from pathlib import Path

from gatepost.core.files import replace_file
from gatepost.project.clone import Clone


def exclude_caches(clone: Clone) -> None:
    """Or running the tests would change the tree, and what they left would have to be committed with the work."""
    heading, *patterns = Path(__file__).with_name("caches.txt").read_bytes().splitlines()
    if heading not in _content(clone):
        unused = [pattern for pattern in patterns if not _tracks_any(clone, pattern)]
        with clone.repository_lock():
            exclude(clone, [heading, *unused])


def exclude(clone: Clone, patterns: Iterable[bytes]) -> None:
    """The caller holds the repository's lock. Ours go first, since a later line overrules an earlier one."""
    content = _content(clone)
    theirs = content.removeprefix(codecs.BOM_UTF8)
    known = {line.removesuffix(b"\r") for line in theirs.split(b"\n")}
    if new := [pattern for pattern in patterns if pattern not in known]:
        replace_file(
            clone.common / "info/exclude",
            content.removesuffix(theirs) + b"\n".join([*new, b"", theirs]),
        )


def _tracks_any(clone: Clone, pattern: bytes) -> bool:
    """In a project that commits such files, say as fixtures, a new one matters."""
    return bool(
        clone.git.fields("ls-files", "-z", "--cached", "--ignored", f"--exclude={pattern.decode()}")
    )


def _content(clone: Clone) -> bytes:
    file = clone.common / "info/exclude"
    return file.read_bytes() if file.exists() else b""
