"""Git objects that are kept beside a repository's own, where no ref reaches them and no push carries them."""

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
from gatepost.git import Git, blobs
from gatepost.work.snapshot.chunks import CHUNK, LARGE, DamagedError, LargeFiles

# Each of these would have git skip or refuse a file, or leave something in the user's git directory.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
)
_BATCH = 200


class ObjectStore:
    def __init__(self, git: Git, folder: Path, common: Path) -> None:
        self.folder = folder
        self.objects = folder / "objects"
        self.large = LargeFiles(folder / "large")
        self._lfs_objects = common / "lfs/objects"
        self.alternates = self.objects / "info/alternates"
        if not self.alternates.exists():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            replace_file(
                self.alternates,
                os.fsencode(os.path.relpath(common / "objects", self.objects)) + b"\n",
            )
        # It reads the repository's objects and ours, and writes only ours.
        self.git = git.using(
            *_SETTINGS, "pack.compression=0", GIT_OBJECT_DIRECTORY=str(self.objects)
        )

    @cached_property
    def algorithm(self) -> str:
        return self.git.text("rev-parse", "--show-object-format")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as folder:
            yield Path(folder)

    def blob_id(self, file: str) -> str:
        """The name that a file's bytes would have as a blob."""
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

    def share_with_lfs(self, id: str, oid: str) -> bool:
        """Store a file as a hard link to Git LFS's copy, if that has the same bytes. The link outlasts a prune."""
        file = self._lfs_objects / oid[:2] / oid[2:4] / oid
        with suppress(OSError):
            if self.blob_id(str(file)) == id:
                self.large.link(id, file)
                return True
        return False

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Returns the size of each blob that `read` can give."""
        large = {id: self.large.size(id) for id in ids}
        found = {id: size for id, size in large.items() if size is not None}
        return found | sizes(self.git, large.keys() - found.keys())

    def read(self, id: str) -> Iterator[bytes]:
        """Yields a blob of ours or of the repository's, piece by piece. Damage may show only after the last piece."""
        try:
            if self.large.size(id) is None:
                yield from blobs.chunks(self.git, id)
            else:
                yield from self.large.read(id)
        except (GatepostError, DamagedError, FileNotFoundError) as error:
            self.discard_if_damaged(id)
            raise gone(id) from error

    def show_to_git(self, ids: Iterable[str]) -> None:
        """Give git a copy of each of these blobs that is kept in chunks."""
        large = {id for id in ids if self.large.size(id) is not None}
        for id in large - sizes(self.git, large).keys():
            with self.scratch() as scratch:
                with (scratch / id).open("wb") as copy:
                    copy.writelines(self.read(id))
                self.git.run("hash-object", "-w", "--no-filters", str(scratch / id))

    def tree(self, id: str) -> bytes | None:
        """Returns the content of a tree that is in this store, and not only in the repository."""
        try:
            header, _, content = zlib.decompress(self._file(id).read_bytes()).partition(b"\0")
        except FileNotFoundError:
            return None
        except zlib.error:
            self.discard_if_damaged(id)
            return None
        return content if header.startswith(b"tree ") else None

    def discard_if_damaged(self, id: str) -> None:
        """Delete an object that cannot be read. While its file is there, git would never write it again."""
        inflater = zlib.decompressobj()
        with suppress(FileNotFoundError):
            with suppress(zlib.error), self._file(id).open("rb") as stream:
                while piece := stream.read(io.DEFAULT_BUFFER_SIZE):
                    inflater.decompress(piece)
            if not inflater.eof:
                self._file(id).unlink()

    def put(self, kind: bytes, content: bytes) -> str:
        """Starting git for a changed file, and for each directory above it, would cost more than all else."""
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
    """Gives a file's size and just that many of its bytes, even if it grows meanwhile."""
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


def nul_separated(words: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{word}\0" for word in words))


def batches(words: Sequence[str]) -> Iterator[Sequence[str]]:
    """Few enough at a time to fit on a command line."""
    return (words[start : start + _BATCH] for start in range(0, len(words), _BATCH))


def records(git: Git, *listing: str) -> Iterator[tuple[list[str], str]]:
    """What `ls-tree -z` or `ls-files -z --stage` says of each path, and the path."""
    for record in git.fields(*listing):
        facts, _, path = record.partition("\t")
        yield facts.split(), path


def ignored(git: Git, paths: Iterable[str], *options: str) -> set[str]:
    """Those that git's rules ignore, whether or not they are tracked."""
    # or a leading colon would be read as pathspec magic
    names = nul_separated(f"./{path}" for path in paths)
    found = git.attempt(*options, "check-ignore", "--no-index", "-z", "--stdin", stdin=names)
    return {path.removeprefix("./") for path in found.text.split("\0")[:-1]}


def sizes(git: Git, ids: Iterable[str]) -> dict[str, int]:
    """Of the objects that exist."""
    report = git.run("cat-file", "--batch-check", stdin=_lines(ids)).text
    return {
        words[0]: int(words[2]) for words in map(str.split, report.splitlines()) if len(words) == 3
    }


def contents(git: Git, ids: Sequence[str]) -> Iterator[bytes]:
    for id, content in zip(ids, contents_if_any(git, ids), strict=True):
        if content is None:
            raise gone(id)
        yield content


def contents_if_any(git: Git, ids: Sequence[str]) -> Iterator[bytes | None]:
    for batch in batches(ids):
        stream = io.BytesIO(git.run("cat-file", "--batch", stdin=_lines(batch)).stdout)
        for _ in batch:
            header = stream.readline().split()
            yield stream.read(int(header[2]) + 1)[:-1] if len(header) == 3 else None


def gone(id: str) -> GatepostError:
    message = (
        f"The object {id.partition('^')[0]}, which a snapshot needs, has expired, is damaged or "
        "was pruned by `git gc`."
    )
    return GatepostError(ErrorCode.SNAPSHOT_GONE, message, "gatepost work status")


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
