"""Git objects that are kept beside a repository's own, where no ref and no push reaches them."""

import hashlib
import io
import os
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.core.files import replace_file
from gatepost.git import batch, blobs
from gatepost.project.clone import Clone
from gatepost.work.snapshot.chunks import CHUNK, LARGE, DamagedError, LargeFiles

# Each of these would have git skip or refuse a file, or leave something in the user's git
# directory.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
)
_BATCH = 200


class ObjectStore:
    """The objects of a clone's snapshots. Its `git` also reads the repository's objects, and writes
    only here.
    """

    def __init__(self, clone: Clone) -> None:
        self._clone = clone
        self.folder = clone.state / "snapshots"
        self.objects = self.folder / "objects"
        self.large = LargeFiles(self.folder / "large")
        self.alternates = self.objects / "info/alternates"
        if not self.alternates.exists():
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            theirs = os.path.relpath(clone.common / "objects", self.objects)
            replace_file(self.alternates, os.fsencode(theirs) + b"\n")
        self.git = clone.git.using(
            *_SETTINGS, blobs.UNCOMPRESSED, GIT_OBJECT_DIRECTORY=str(self.objects)
        )

    @cached_property
    def algorithm(self) -> str:
        return self.git.text("rev-parse", "--show-object-format")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as folder:
            yield Path(folder)

    def blob_id(self, file: str) -> str:
        """Return the id that a file's bytes would have as a blob."""
        with pieces_of(file) as (size, pieces):
            hashed = hashlib.new(self.algorithm, blob_header(size))
            for piece in pieces:
                hashed.update(piece)
        return hashed.hexdigest()

    def save(self, file: str) -> str:
        """Store a file's bytes as they are, and return their id."""
        with pieces_of(file) as (size, pieces):
            if size < LARGE:
                return self.put(b"blob", b"".join(pieces))
            return self.large.save(pieces, self.algorithm, blob_header(size))

    def lfs_file(self, id: str) -> Path | None:
        """Return where Git LFS keeps the file that a small blob names, if the blob is a pointer."""
        oid = blobs.lfs_oid(b"".join(self.read(id)))
        return blobs.lfs_file(self._clone.lfs_store, oid) if oid else None

    def share(self, id: str, lfs_file: Path) -> bool:
        """Store a blob as a hard link to a file of Git LFS, and return whether that has its bytes.

        The link outlasts `git lfs prune`.
        """
        with suppress(OSError):
            if self.blob_id(str(lfs_file)) == id:
                self.large.link(id, lfs_file)
                return True
        return False

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Return the size of each blob that `read` can give."""
        large = {id: self.large.size(id) for id in ids}
        found = {id: size for id, size in large.items() if size is not None}
        others = batch.describe(self.git, large.keys() - found.keys())
        return found | {id: blob.size for id, blob in others.items()}

    def read(self, id: str) -> Iterator[bytes]:
        """Yield a blob of ours or of the repository's, piece by piece.

        Damage may show only after the last piece.
        """
        try:
            if self.large.size(id) is None:
                yield from blobs.chunks(self.git, id)
            else:
                yield from self.large.read(id)
        except (GatepostError, DamagedError, FileNotFoundError) as error:
            self.discard_if_damaged(id)
            raise gone(id) from error

    def copy_to(self, id: str, file: Path) -> None:
        """Write a blob to a new file."""
        with file.open("xb") as stream:
            stream.writelines(self.read(id))

    def show_to_git(self, ids: Iterable[str]) -> None:
        """Give git a copy of each of these blobs that is kept in chunks."""
        large = {id for id in ids if self.large.size(id) is not None}
        for id in large - batch.describe(self.git, large).keys():
            with self.scratch() as scratch:
                self.copy_to(id, scratch / id)
                self.git.run("hash-object", "-w", "--no-filters", str(scratch / id))

    def tree(self, id: str) -> bytes | None:
        """Return the content of a tree that is in this store, and not only in the repository."""
        try:
            header, _, content = zlib.decompress(self._file(id).read_bytes()).partition(b"\0")
        except FileNotFoundError:
            return None
        except zlib.error:
            self.discard_if_damaged(id)
            return None
        return content if header.startswith(b"tree ") else None

    def discard_if_damaged(self, id: str) -> None:
        """Delete an object that cannot be read.

        While its file is there, git would never write it again.
        """
        inflater = zlib.decompressobj()
        with suppress(FileNotFoundError):
            with suppress(zlib.error), self._file(id).open("rb") as stream:
                while piece := stream.read(io.DEFAULT_BUFFER_SIZE):
                    inflater.decompress(piece)
            if not inflater.eof:
                self._file(id).unlink()

    def put(self, kind: bytes, content: bytes) -> str:
        """Write a loose object, and return its id.

        Starting git for a changed file, and for each directory above it, would cost more than all
        the rest of a snapshot.
        """
        record = b"%s %d\0" % (kind, len(content)) + content
        name = hashlib.new(self.algorithm, record).hexdigest()
        folder = f"{self.objects}/{name[:2]}"
        with suppress(FileExistsError):
            os.mkdir(folder)
        descriptor, draft = tempfile.mkstemp(prefix="tmp_obj_", dir=folder)
        with open(descriptor, "wb") as stream:
            stream.write(zlib.compress(record, 1))
        os.replace(draft, f"{folder}/{name[2:]}")
        return name

    def _file(self, id: str) -> Path:
        return self.objects / id[:2] / id[2:]


@contextmanager
def pieces_of(file: str) -> Iterator[tuple[int, Iterator[bytes]]]:
    """Give a file's size and just that many of its bytes, even if it grows meanwhile."""
    descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)

    def pieces(left: int) -> Iterator[bytes]:
        while left:
            piece = os.read(descriptor, min(left, CHUNK))
            if not piece:
                raise OSError(f"{file} shrank while it was being read")
            left -= len(piece)
            yield piece

    try:
        size = os.fstat(descriptor).st_size
        yield size, pieces(size)
    finally:
        os.close(descriptor)


def blob_header(size: int) -> bytes:
    return b"blob %d\0" % size


def batches(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """Yield the words in groups that are small enough for a command line."""
    return (words[start : start + _BATCH] for start in range(0, len(words), _BATCH))


def gone(id: str) -> GatepostError:
    """Return the error for an object that can no longer be read."""
    message = (
        f"The object {id}, which a snapshot needs, has expired, is damaged or was pruned by "
        "`git gc`."
    )
    return GatepostError(ErrorCode.SNAPSHOT_GONE, message, "gatepost work status")
