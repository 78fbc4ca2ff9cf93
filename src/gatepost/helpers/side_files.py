"""The files that go with a helper's result. They are copied, so that they outlast its checkout."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gatepost.core.error import Exit, GatepostError
from gatepost.core.files import replace_file
from gatepost.helpers.limits import is_scratch
from gatepost.system import secrets

MOST_FILES = 16
MOST_BYTES = 4 * 1024 * 1024


def copy(
    names: Sequence[str],
    checkout: Path,
    into: Path,
    may_read: Callable[[Path], bool],
    env: Mapping[str, str],
) -> tuple[str, ...]:
    """Copy the files into a folder, with secrets redacted, and return the copies' paths."""
    if len(names) > MOST_FILES:
        raise _refused(f"A result has at most {MOST_FILES} files.")
    contents = {
        path: _content(path, checkout, may_read)
        for path in (Path(os.path.realpath(name)) for name in names)
    }
    copies = []
    for number, (path, content) in enumerate(contents.items(), 1):
        with suppress(UnicodeDecodeError):
            content = secrets.redact(content.decode(), secrets.values_in(env)).encode()
        copies.append(into / f"{number}-{path.name}")
        replace_file(copies[-1], content, 0o600)
    return tuple(map(str, copies))


def _content(path: Path, checkout: Path, may_read: Callable[[Path], bool]) -> bytes:
    if not path.is_relative_to(checkout.resolve()) and not is_scratch(str(path)):
        raise _refused(f"{path} is neither in the checkout nor in the temporary directory.")
    if not may_read(path):
        raise _refused(f"A helper may not read {path}, so it cannot hand it in.")
    content = read_plain(path, MOST_BYTES)
    if content is None:
        raise _refused(f"{path} is not a plain file of at most {MOST_BYTES // 2**20} MiB.")
    return content


def read_plain(path: Path, most: int) -> bytes | None:
    """Return a plain file's content, or None for a link, a pipe or more than `most` bytes."""
    with (
        suppress(OSError),
        open(
            path, "rb", opener=lambda name, _: os.open(name, os.O_NOFOLLOW | os.O_NONBLOCK)
        ) as file,
    ):
        if path.is_file() and len(content := file.read(most + 1) or b"") <= most:
            return content
    return None


def _refused(message: str) -> GatepostError:
    return GatepostError("side-file", message, "gatepost yield --help", Exit.USAGE)
