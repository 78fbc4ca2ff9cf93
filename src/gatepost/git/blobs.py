"""Reading files of any size from the repository, a piece at a time."""

import re
from collections.abc import Generator
from contextlib import closing
from functools import partial
from pathlib import Path

from gatepost.git import Git

CHUNK = 1024 * 1024
# Git holds both sides of a comparison in memory, several times over. So larger files are compared
# by their ids alone.
LARGE = 4 * 1024 * 1024
LONGEST_POINTER = 1024
# A setting for git, which would compress a large file even when it only compares or copies it.
UNCOMPRESSED = "pack.compression=0"
_LFS_POINTER = re.compile(rb"\s*version https?://\S+\r?\n(?:.*\n)*?oid sha256:([0-9a-f]{64})")


def chunks(git: Git, name: str) -> Generator[bytes]:
    """Yield the bytes of a blob, in pieces of at most CHUNK."""
    size = git.objects.size(name)
    if size is not None and size <= CHUNK and (small := git.objects.read(name)):
        yield small.content
        return
    with git.reading("cat-file", "blob", name) as output:
        yield from iter(partial(output.read, CHUNK), b"")


def start_of(git: Git, name: str) -> bytes:
    """Return the first CHUNK bytes of a blob."""
    with closing(chunks(git, name)) as pieces:
        return next(pieces, b"")


def is_large(git: Git, name: str | None, limit: int = LARGE) -> bool:
    return name is not None and (git.objects.size(name) or 0) > limit


def lfs_oid(blob: bytes) -> str | None:
    """Return the id of the file that a blob names, if the blob is a Git LFS pointer."""
    if len(blob) > LONGEST_POINTER:
        return None
    pointer = _LFS_POINTER.match(blob)
    return pointer[1].decode() if pointer else None


def lfs_file(lfs_store: Path, oid: str) -> Path:
    """Return where Git LFS keeps a file."""
    return lfs_store / "objects" / oid[:2] / oid[2:4] / oid


def sent_with(git: Git, blob: str, lfs_store: Path) -> Generator[bytes]:
    """Yield all that a push of a blob sends: the blob, and the file that an LFS pointer names.

    An LFS file that this clone lacks is passed over, since it cannot be sent from here.
    """
    piece = b""
    for piece in chunks(git, blob):
        yield piece
    oid = lfs_oid(piece)
    if oid and lfs_file(lfs_store, oid).is_file():
        with lfs_file(lfs_store, oid).open("rb") as file:
            yield from iter(partial(file.read, CHUNK), b"")
