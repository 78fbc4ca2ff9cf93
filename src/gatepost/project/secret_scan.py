"""The scan for secrets that a change adds, which the commit guard and the landing gate both use.

Files are read a window at a time, so their size does not matter, and text and binary files are treated alike. A secret
that an earlier version of one of the changed files holds has only stayed or moved, and is not held against the change.
"""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import islice

from msgspec import Struct

from gatepost.config.patterns import matching
from gatepost.git.blobs import is_large, sent_with
from gatepost.git.changes import Change
from gatepost.git.search import holds_text
from gatepost.project.clone import Clone
from gatepost.system import secrets

_LONGEST_SECRET = 24_000  # characters: a private key with its headers
_OVERLAP = 2 * _LONGEST_SECRET  # bytes, since UTF-16 has two for a character
_MOST_IN_A_FILE = 20

# Every format is ASCII. Any other byte becomes a mark that is part of no word.
_AS_ASCII = bytes(byte if byte < 128 else ord("?") for byte in range(256))
# Each byte by its class: `a` for printable, `0` for NUL. Two searches in that rule out most of a binary file.
_AS_CLASSES = b"0" + bytes(ord("a") if 32 <= byte < 127 else ord(" ") for byte in range(1, 256))
_LONG_ENOUGH = b"a" * 20  # as the shortest format
_UTF_16 = b"a0" * 5


class PrivateValue(Struct, frozen=True):
    """A secret that is known by its value, where others are known by their format."""

    kind: str  # says where it is from, and never holds the value
    value: str


class Found(Struct, frozen=True):
    kind: str
    path: str
    line: int


class _Sighting(Struct, frozen=True):
    kind: str
    line: int
    digest: bytes  # the same wherever the secret is moved to


# A landing scans a change when it is handed in, and again for each candidate. A large file is read only once.
_clean: set[tuple[str, tuple[PrivateValue, ...]]] = set()


class Scanner:
    def __init__(
        self, clone: Clone, exempt: Sequence[str], values: Collection[PrivateValue], base: str
    ) -> None:
        """`exempt` has patterns of paths. One of the `values` that the commit `base` holds already is no secret."""
        self._git = clone.git
        self._lfs_store = clone.lfs_store
        self._exempt = exempt
        self._values = tuple(values)
        self._by_digest = {_digest(private.value): private.value for private in values}
        self._is_public = cache(partial(holds_text, clone.git, base))

    def added_by(self, changes: Sequence[Change]) -> list[Found]:
        """Return the new secrets in the changed files, at most a few for each."""
        olds = {
            change.before.id for change in changes if change.before and not change.before.is_gitlink
        }
        news = dict.fromkeys(
            change.after for change in changes if change.after and not change.after.is_gitlink
        )
        exempt = (
            set(matching(self._exempt, {version.path for version in news}))
            if self._exempt
            else set()
        )

        @cache
        def earlier() -> set[bytes]:
            return {sighting.digest for blob in olds for sighting in self._in_blob(blob)}

        found: list[Found] = []
        with self._git.objects:
            for version in news:
                if version.id in olds or version.path in exempt:
                    continue
                added = (
                    sighting
                    for sighting in self._in_blob(version.id)
                    if sighting.digest not in earlier()
                )
                found += (
                    Found(new.kind, version.path, new.line)
                    for new in islice(added, _MOST_IN_A_FILE)
                )
        return list(dict.fromkeys(found))

    def kinds_in(self, text: str) -> list[str]:
        """Return the kinds of secret in a text, such as a commit's message."""
        sightings = self._in_stream([text.encode(errors="surrogateescape")])
        return list(
            dict.fromkeys(sighting.kind for sighting in sightings if self._is_secret(sighting))
        )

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
        lines_before = 0
        for window, start, end in _windows(chunks):
            classes = window.translate(_AS_CLASSES)
            readings = [(window, start, end, _LONG_ENOUGH in classes)]
            if _UTF_16 in classes:  # without its NULs, it reads as ASCII
                narrow_start, narrow_end = (
                    offset - window.count(0, 0, offset) for offset in (start, end)
                )
                readings.append((window.replace(b"\0", b""), narrow_start, narrow_end, True))
            for data, first, last, has_text in readings:
                line = lines_before + 1
                counted = first
                for offset, kind, secret in sorted(self._matches(data, formats=has_text)):
                    if first <= offset < last:
                        line = line + data.count(b"\n", counted, offset)
                        counted = offset
                        yield _Sighting(kind, line, _digest(secret))
            lines_before += window.count(b"\n", start, end)

    def _matches(self, data: bytes, *, formats: bool) -> Iterator[tuple[int, str, str]]:
        """Yield the offset, the kind and the text of each secret."""
        if formats:
            for kind, match in secrets.matches(data.translate(_AS_ASCII).decode("ascii")):
                yield match.start(), kind, match[0]
        for private in self._values:
            value = private.value.encode()
            if value not in data:
                continue
            for whole in re.finditer(
                rb"(?<![A-Za-z0-9])%b(?![A-Za-z0-9])" % re.escape(value), data
            ):
                yield whole.start(), private.kind, private.value


def _windows(chunks: Iterable[bytes]) -> Iterator[tuple[bytes, int, int]]:
    """Yield overlapping windows, each with the range of offsets that is its own.

    A secret that starts in that range lies whole in the window, and so does the character before it.
    """
    window = b""
    start = 0
    for chunk in chunks:
        end = len(window) - _OVERLAP
        if end > start + 2:
            yield window, start, end
            window = window[end - 2 :]
            start = 2
        window += chunk
    yield window, start, len(window)


def _digest(secret: str) -> bytes:
    return hashlib.sha256("".join(secret[:_LONGEST_SECRET].split()).encode()).digest()
