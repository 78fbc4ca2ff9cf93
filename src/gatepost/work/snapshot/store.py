"""Git objects that are kept beside a repository's own, where no ref reaches them and no push carries them."""

import hashlib
import io
import os
import shutil
import tempfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from gatepost.core.error import GatepostError
from gatepost.core.files import replace_file
from gatepost.git import Git

# Each of these would have git pack an object, skip or refuse a file, or leave something in the user's git directory.
_SETTINGS = (
    "core.bigFileThreshold=1024g",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
)
_CHUNK = 1 << 16
_BATCH = 200


class Store:
    def __init__(self, git: Git, folder: Path, common: Path) -> None:
        self.folder = folder
        self.objects = folder / "objects"
        self.alternates = self.objects / "info/alternates"
        if not self.alternates.exists():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            replace_file(self.alternates, os.fsencode(os.path.relpath(common / "objects", self.objects)) + b"\n")
        # It reads the repository's objects and ours, and writes only ours.
        self.git = git.using(*_SETTINGS, GIT_OBJECT_DIRECTORY=str(self.objects))

    @cached_property
    def algorithm(self) -> str:
        return self.git.text("rev-parse", "--show-object-format")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as folder:
            yield Path(folder)

    def blob_id(self, file: str) -> str:
        """The name that a file's bytes would have as a blob."""
        descriptor = os.open(file, os.O_RDONLY | os.O_NONBLOCK)
        try:
            hashed = hashlib.new(self.algorithm, b"blob %d\0" % os.fstat(descriptor).st_size)
            while chunk := os.read(descriptor, _CHUNK):
                hashed.update(chunk)
        finally:
            os.close(descriptor)
        return hashed.hexdigest()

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

    def prune(self, keep: Iterable[str], before: float) -> None:
        """Delete what was last written before some time, unless one of these trees reaches it."""
        walk = ("rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--stdin")
        reached = set(self.git.run(*walk, stdin=_lines(keep)).text.split())
        for file in self.objects.glob("??/*"):
            with suppress(FileNotFoundError):
                if file.parent.name + file.name not in reached and file.stat().st_mtime < before:
                    file.unlink()
        for left in self.folder.glob("scratch-*"):
            with suppress(FileNotFoundError):
                if left.stat().st_mtime < before:
                    shutil.rmtree(left)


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
    names = nul_separated(f"./{path}" for path in paths)  # or a leading colon would be read as pathspec magic
    found = git.attempt(*options, "check-ignore", "--no-index", "-z", "--stdin", stdin=names)
    return {path.removeprefix("./") for path in found.text.split("\0")[:-1]}


def sizes(git: Git, ids: Iterable[str]) -> dict[str, int]:
    """Of the objects that exist."""
    report = git.run("cat-file", "--batch-check", stdin=_lines(ids)).text
    return {words[0]: int(words[2]) for words in map(str.split, report.splitlines()) if len(words) == 3}


def contents(git: Git, ids: Sequence[str]) -> Iterator[bytes]:
    for batch in batches(ids):
        stream = io.BytesIO(git.run("cat-file", "--batch", stdin=_lines(batch)).stdout)
        for id in batch:
            header = stream.readline().split()
            if len(header) != 3:
                raise gone(id)
            yield stream.read(int(header[2]) + 1)[:-1]


def gone(id: str) -> GatepostError:
    message = f"The object {id.partition('^')[0]}, which a snapshot needs, has expired or was pruned by `git gc`."
    return GatepostError("snapshot-gone", message, "gatepost work status")


def _lines(words: Iterable[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
