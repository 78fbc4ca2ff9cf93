"""Asking about many objects in one request. A name is anything that git resolves, on one line."""

import io
import os
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from gatepost.git import Git

_AT_ONCE = 500  # objects whose contents are in memory together


class ObjectInfo(Struct, frozen=True):
    """What git knows of an object without reading it."""

    id: str
    kind: str  # blob, tree, commit or tag
    size: int


def describe(git: Git, names: Iterable[str]) -> dict[str, ObjectInfo]:
    """Return the id, kind and size of each name that stands for an object."""
    asked = list(names)
    if not asked:
        return {}
    answers = git.run("cat-file", "--batch-check", "--buffer", stdin=_request(asked)).lines
    found = {}
    for name, answer in zip(asked, answers, strict=True):
        if answer.rpartition(" ")[2].isdigit():  # or else "missing"
            object_id, kind, size = answer.split()
            found[name] = ObjectInfo(object_id, kind, int(size))
    return found


def contents(git: Git, names: Sequence[str]) -> Iterator[bytes | None]:
    """Yield each object's bytes, or None for one that is missing."""
    return (content for _, content in _read(git, names))


def file_contents(git: Git, commit: str, paths: Sequence[str]) -> dict[str, bytes]:
    """Return those of the paths that are files of a commit.

    Links within the commit are followed.
    """
    answers = _read(git, [f"{commit}:{path}" for path in paths], "--follow-symlinks")
    return {
        path: content
        for path, (kind, content) in zip(paths, answers, strict=True)
        if kind == b"blob" and content is not None
    }


def _read(git: Git, names: Sequence[str], *options: str) -> Iterator[tuple[bytes, bytes | None]]:
    """Yield each object's kind and bytes."""
    command = ("cat-file", "--batch=%(objecttype) %(objectsize)", "--buffer", *options)
    for start in range(0, len(names), _AT_ONCE):
        asked = names[start : start + _AT_ONCE]
        output = io.BytesIO(git.run(*command, stdin=_request(asked)).stdout)
        for _name in asked:
            kind, _, size = output.readline().rstrip(b"\n").rpartition(b" ")
            if size.isdigit():
                yield kind, output.read(int(size))
                output.read(1)  # a line break
            else:
                yield b"", None


def _request(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))
