"""Large files, kept in chunks that all their versions share.

Git would store a database again for each changed byte. Here a version is a list of chunks, so it
costs only the chunks that are new. A list has the name that git gives the file's bytes, so trees
refer to it as to any blob.

    large/lists/BLOB-ID     a checksum, then a line for each chunk: its SHA-256 and its size
    large/chunks/SHA-256    the bytes, uncompressed
"""

import hashlib
import os
import re
import tempfile
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gatepost.system.locks import locked

LARGE = 1024 * 1024
CHUNK = 256 * 1024


class Chunk(NamedTuple):
    """A piece of a large file, named by its SHA-256."""

    name: str
    size: int


class DamagedError(Exception):
    """A chunk does not hold the bytes that its name stands for."""


class LargeFiles:
    """The large files of one store."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lists = folder / "lists"
        self._chunks = folder / "chunks"
        # keeps pruning from taking a chunk whose list is not yet written
        self._lock = folder / "lock"

    def size(self, id: str) -> int | None:
        """Return a file's size, or None unless all of the file is here."""
        chunks = self._list(id)
        if chunks and all(map(self._has, chunks)):
            return sum(chunk.size for chunk in chunks)
        return None

    def renew(self, id: str) -> bool:
        """Count a file as saved just now, and return whether all of it is here."""
        with locked(self._lock, shared=True):
            if self.size(id) is None:
                return False
            os.utime(self._lists / id)
            return True

    def save(self, pieces: Iterable[bytes], algorithm: str, header: bytes) -> str:
        """Store a file's pieces, and return the id that git would give them after this header."""
        blob = hashlib.new(algorithm, header)
        chunks = []
        with locked(self._lock, shared=True):
            for piece in pieces:
                blob.update(piece)
                chunk = Chunk(hashlib.sha256(piece).hexdigest(), len(piece))
                if not self._has(chunk):
                    self._write(self._chunks / chunk.name, piece)
                chunks.append(chunk)
            self._write_list(blob.hexdigest(), chunks)
        return blob.hexdigest()

    def link(self, id: str, file: Path) -> None:
        """Store a file that never changes and is named by its SHA-256, at no cost in space."""
        with locked(self._lock, shared=True):
            self._chunks.mkdir(exist_ok=True)
            with suppress(FileExistsError):
                os.link(file, self._chunks / file.name)
            self._write_list(id, [Chunk(file.name, file.stat().st_size)])

    def read(self, id: str) -> Iterator[bytes]:
        for chunk in self._list(id):
            file = self._chunks / chunk.name
            hashed = hashlib.sha256()
            with file.open("rb") as stream:
                while piece := stream.read(CHUNK):
                    hashed.update(piece)
                    yield piece
            if hashed.hexdigest() != chunk.name:
                # so that the next snapshot which has these bytes stores them again
                file.unlink(missing_ok=True)
                raise DamagedError(chunk.name)

    def prune(self, needed: Container[str], before: float) -> None:
        """Delete the files that were last saved before some time and are not needed, and the chunks of those alone."""
        with locked(self._lock):
            used: set[str] = set()
            for file in self._lists.glob("*"):
                if file.name in needed or file.stat().st_mtime >= before:
                    used.update(chunk.name for chunk in self._list(file.name))
                else:
                    file.unlink()
            for file in (*self._chunks.glob("*"), *self._folder.glob("draft-*")):
                if file.name not in used:
                    file.unlink()

    def _has(self, chunk: Chunk) -> bool:
        try:
            return os.stat(f"{self._chunks}/{chunk.name}").st_size == chunk.size
        except FileNotFoundError:
            return False

    def _list(self, id: str) -> list[Chunk]:
        """Return a file's chunks, or none if its list is missing or damaged."""
        try:
            checksum, _, lines = (self._lists / id).read_bytes().partition(b"\n")
        except FileNotFoundError:
            return []
        if checksum != hashlib.sha256(lines).hexdigest().encode():
            return []
        return [
            Chunk(name, int(size)) for name, size in re.findall(r"(\w+) (\d+)\n", lines.decode())
        ]

    def _write_list(self, id: str, chunks: Iterable[Chunk]) -> None:
        lines = "".join(f"{chunk.name} {chunk.size}\n" for chunk in chunks).encode()
        self._write(self._lists / id, hashlib.sha256(lines).hexdigest().encode() + b"\n" + lines)

    def _write(self, file: Path, content: bytes) -> None:
        file.parent.mkdir(exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix="draft-", dir=self._folder)
        with open(descriptor, "wb") as stream:
            stream.write(content)
        os.replace(draft, file)
