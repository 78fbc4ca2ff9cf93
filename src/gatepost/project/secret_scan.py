"""The scan for secrets that a change adds, which the commit guard and the landing gate both use.

Files are read a window at a time, so their size does not matter, and text and binary files are
treated alike. A secret that an earlier version of one of the changed files holds has only stayed or
moved, and is not held against the change.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice

from msgspec import Struct

from gatepost.config.patterns import matching
from gatepost.git.blobs import is_large, sent_with
from gatepost.git.changes import Change, Version
from gatepost.git.search import holds_text
from gatepost.project.clone import Clone
from gatepost.system import secrets

_OVERLAP = 2 * secrets.LONGEST  # bytes, since UTF-16 has two for a character
_MOST_IN_A_FILE = 20

# Every format is ASCII. Any other byte becomes a mark that is part of no word.
_AS_ASCII = bytes(byte if byte < 128 else ord("?") for byte in range(256))
# Each byte by its class: `a` for printable, `0` for NUL. Two searches in that rule out most of a
# binary file.
_AS_CLASSES = b"0" + bytes(ord("a") if 32 <= byte < 127 else ord(" ") for byte in range(1, 256))
_LONG_ENOUGH = b"a" * 20  # as the shortest format
_UTF_16 = b"a0" * 5


class PrivateValue(Struct, frozen=True):
    """A secret that is known by its value, where others are known by their format."""

    kind: str  # says where it is from, and never holds the value
    value: str


class Found(Struct, frozen=True):
    """A secret that a change adds, and where."""

    kind: str
    path: str
    line: int


class _Sighting(Struct, frozen=True):
    kind: str
    line: int
    digest: bytes  # the same wherever the secret is moved to


class _Window(Struct, frozen=True):
    """A piece of a file, which overlaps its neighbours.

    A secret that starts from `start` up to `end` lies whole in `data`, as does the character
    before it. Any other belongs to a neighbour.
    """

    data: bytes
    start: int
    end: int

    def without_nuls(self) -> "_Window":
        """Return the window with its UTF-16 as ASCII."""
        start = self.start - self.data.count(0, 0, self.start)
        end = self.end - self.data.count(0, 0, self.end)
        return _Window(self.data.replace(b"\0", b""), start, end)


# A landing scans a change when it is handed in, and again for each candidate. A large file is read
# only once.
_clean: set[tuple[str, tuple[PrivateValue, ...]]] = set()


class Scanner:
    """Finds the secrets that changes add.

    `exempt` has patterns of paths. One of the `values` that the commit `base` holds already is no
    secret.
    """

    def __init__(
        self, clone: Clone, exempt: Sequence[str], values: Collection[PrivateValue], base: str
    ) -> None:
        self._git = clone.git
        self._lfs_store = clone.lfs_store
        self._exempt = exempt
        self._values = tuple(values)
        self._by_digest = {_digest(private.value): private.value for private in values}
        self._is_public = cache(partial(holds_text, clone.git, base))

    def added_by(self, changes: Sequence[Change]) -> list[Found]:
        """Return the new secrets in the changed files, at most a few for each."""
        old_blobs = {version.id for version in _with_content(change.before for change in changes)}
        new_versions = _with_content(change.after for change in changes)
        exempt = set(matching(self._exempt, {version.path for version in new_versions}))

        @cache
        def old_secrets() -> set[bytes]:
            return {sighting.digest for blob in old_blobs for sighting in self._in_blob(blob)}

        found: list[Found] = []
        with self._git.objects:
            for version in new_versions:
                if version.id in old_blobs or version.path in exempt:
                    continue
                sightings = self._in_blob(version.id)
                added = (sighting for sighting in sightings if sighting.digest not in old_secrets())
                for sighting in islice(added, _MOST_IN_A_FILE):
                    found.append(Found(sighting.kind, version.path, sighting.line))
        return list(dict.fromkeys(found))

    def kinds_in(self, text: str) -> list[str]:
        """Return the kinds of secret in a text, such as a commit's message."""
        sightings = self._in_stream([text.encode(errors="surrogateescape")])
        kinds = [sighting.kind for sighting in sightings if self._is_secret(sighting)]
        return list(dict.fromkeys(kinds))

    def _in_blob(self, blob: str) -> Iterator[_Sighting]:
        if (blob, self._values) in _clean:
            return
        clean = True
        for sighting in self._in_stream(sent_with(self._git, blob, self._lfs_store)):
            clean = False
            if self._is_secret(sighting):
                yield sighting
        if clean and is_large(self._git, blob):
            _clean.add((blob, self._values))

    def _is_secret(self, sighting: _Sighting) -> bool:
        value = self._by_digest.get(sighting.digest)
        return value is None or not self._is_public(value)

    def _in_stream(self, chunks: Iterable[bytes]) -> Iterator[_Sighting]:
        """Yield the secrets in a file's pieces, read as ASCII and as UTF-16."""
        first_line = 1
        for window in _windows(chunks):
            classes = window.data.translate(_AS_CLASSES)
            yield from self._in_window(window, first_line, formats=_LONG_ENOUGH in classes)
            if _UTF_16 in classes:
                yield from self._in_window(window.without_nuls(), first_line, formats=True)
            first_line += window.data.count(b"\n", window.start, window.end)

    def _in_window(self, window: _Window, line: int, *, formats: bool) -> Iterator[_Sighting]:
        counted = window.start
        for offset, kind, secret in sorted(self._matches(window.data, formats=formats)):
            if window.start <= offset < window.end:
                line += window.data.count(b"\n", counted, offset)
                counted = offset
                yield _Sighting(kind, line, _digest(secret))

    def _matches(self, data: bytes, *, formats: bool) -> Iterator[tuple[int, str, str]]:
        """Yield the offset, the kind and the text of each secret."""
        if formats:
            for kind, match in secrets.matches(data.translate(_AS_ASCII).decode("ascii")):
                yield match.start(), kind, match[0]
        for private in self._values:
            value = private.value.encode()
            if value not in data:
                continue
            as_a_word = rb"(?<![A-Za-z0-9])%b(?![A-Za-z0-9])" % re.escape(value)
            for word in re.finditer(as_a_word, data):
                yield word.start(), private.kind, private.value


def _with_content(versions: Iterable[Version | None]) -> list[Version]:
    """Return each version once, but for gitlinks."""
    return [version for version in dict.fromkeys(versions) if version and not version.is_gitlink]


def _windows(chunks: Iterable[bytes]) -> Iterator[_Window]:
    data = b""
    start = 0
    for chunk in chunks:
        end = len(data) - _OVERLAP
        if end > start + 2:
            yield _Window(data, start, end)
            data = data[end - 2 :]  # with the character before, which has two bytes in UTF-16
            start = 2
        data += chunk
    yield _Window(data, start, len(data))


def _digest(secret: str) -> bytes:
    return hashlib.sha256("".join(secret[: secrets.LONGEST].split()).encode()).digest()
