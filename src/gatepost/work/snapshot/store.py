"""Git objects that are kept beside a repository's own, where no ref reaches them and no push carries them."""

import hashlib
import os
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gatepost.core.files import replace_file
from gatepost.git import TIMEOUT, Completed, Git

# Each of these would have git skip a file, refuse one, or leave something of ours in the user's git directory.
_SETTINGS = (
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.untrackedCache=false",
)


class PrivateGit(Git):
    """Git that reads the repository's objects and ours, and writes only ours."""

    def __init__(self, cwd: Path, env: Mapping[str, str], private: Mapping[str, str], *settings: str) -> None:
        super().__init__(cwd, env)
        self._private = private
        self._settings = settings

    def at(self, cwd: Path) -> "PrivateGit":
        return PrivateGit(cwd, self.env, self._private, *self._settings)

    def with_index(self, index: Path, *settings: str) -> "PrivateGit":
        private = {**self._private, "GIT_INDEX_FILE": str(index)}
        return PrivateGit(self.cwd, self.env, private, *self._settings, *settings)

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        hooks: bool = False,
        timeout: float = TIMEOUT,
    ) -> Completed:
        settings = (word for pair in self._settings for word in ("-c", pair))
        env = {**self._private, **(env or {})}
        return super().attempt(*settings, *args, stdin=stdin, env=env, hooks=hooks, timeout=timeout)


class Store:
    def __init__(self, git: Git, folder: Path, common: Path) -> None:
        self.folder = folder
        self.objects = folder / "objects"
        alternates = self.objects / "info/alternates"
        if not alternates.exists():
            folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            replace_file(alternates, os.fsencode(os.path.relpath(common / "objects", self.objects)) + b"\n")
        self.git = PrivateGit(git.cwd, git.env, {"GIT_OBJECT_DIRECTORY": str(self.objects)}, *_SETTINGS)

    @cached_property
    def algorithm(self) -> str:
        return self.git.text("rev-parse", "--show-object-format")

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="scratch-", dir=self.folder) as folder:
            yield Path(folder)

    def blob_id(self, file: str) -> str:
        """The name that a file's bytes would have as a blob."""
        with open(file, "rb") as stream:
            header = b"blob %d\0" % os.fstat(stream.fileno()).st_size
            return hashlib.file_digest(stream, lambda: hashlib.new(self.algorithm, header)).hexdigest()

    def put_tree(self, content: bytes) -> str:
        """Starting git for each directory above a changed file would cost more than the rest of a snapshot."""
        record = b"tree %d\0" % len(content) + content
        name = hashlib.new(self.algorithm, record).hexdigest()
        folder = self.objects / name[:2]
        folder.mkdir(exist_ok=True)
        descriptor, draft = tempfile.mkstemp(prefix="tmp_obj_", dir=folder)
        with open(descriptor, "wb") as stream:
            stream.write(zlib.compress(record, 1))
        os.replace(draft, folder / name[2:])
        return name
