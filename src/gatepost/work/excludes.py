"""What the work gate has git ignore in one clone, in `info/exclude`, which is never committed."""

import codecs
from collections.abc import Iterable

from gatepost.core.data import load_text
from gatepost.core.files import replace_file
from gatepost.project.clone import Clone


def exclude_caches(clone: Clone) -> None:
    """Have git ignore the caches that tools leave behind.

    Otherwise running the tests would change the tree, and the caches would be part of the work.
    """
    heading, *patterns = load_text("work/caches.txt").encode().splitlines()
    if heading not in _content(clone):
        unused = [pattern for pattern in patterns if not _tracks_any(clone, pattern)]
        with clone.repository_lock():
            exclude(clone, [heading, *unused])


def exclude(clone: Clone, patterns: Iterable[bytes]) -> None:
    """Add patterns to `info/exclude`. The caller holds the repository's lock.

    Ours go first, since a later line overrules an earlier one. A BOM stays at the very start.
    """
    content = _content(clone)
    theirs = content.removeprefix(codecs.BOM_UTF8)
    bom = content.removesuffix(theirs)
    known = {line.removesuffix(b"\r") for line in theirs.split(b"\n")}
    new = [pattern for pattern in patterns if pattern not in known]
    if new:
        replace_file(clone.common / "info/exclude", bom + b"\n".join([*new, b"", theirs]))


def _tracks_any(clone: Clone, pattern: bytes) -> bool:
    """Return whether the project commits such files, say as fixtures. Then a new one matters."""
    listing = ("ls-files", "-z", "--cached", "--ignored", f"--exclude={pattern.decode()}")
    return bool(clone.git.fields(*listing))


def _content(clone: Clone) -> bytes:
    file = clone.common / "info/exclude"
    return file.read_bytes() if file.exists() else b""
