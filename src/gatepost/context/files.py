"""Files on disk or in a commit, read in the same way. Paths are relative, and a folder's ends with a slash."""

import codecs
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Protocol

from gatepost.core.error import GatepostError
from gatepost.core.files import replace_file
from gatepost.core.text import edit_command, printable
from gatepost.git import Git

MAX_BYTES = 2 * 1024 * 1024
MOST_ENTRIES = 3000  # that are listed of one folder on disk
_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Files(Protocol):
    def names(self, folders: Sequence[str]) -> list[str]:
        """What lies directly in these folders, in order. The root is the empty string."""

    def read(self, paths: Sequence[str]) -> dict[str, str]:
        """The texts of those that exist."""


def decoded(content: bytes, errors: str = "replace") -> str:
    return content.decode(_encoding(content), errors).replace("\r\n", "\n").replace("\r", "\n")


def _encoding(content: bytes) -> str:
    return next((name for mark, name in _MARKS.items() if content.startswith(mark)), "utf-8")


class Folder:
    """With `confined`, a symlink that leads out of it is not followed: a repository must not name a private file."""

    def __init__(self, root: Path, *, confined: bool = False) -> None:
        self._root = os.path.join(os.path.realpath(root), "")
        self._confined = confined

    def names(self, folders: Sequence[str]) -> list[str]:
        found: list[str] = []
        for folder in folders:
            # Most of those that are asked for do not exist, and a private one must not cost a session its context.
            with suppress(OSError), os.scandir(self._root + folder) as entries:
                found += (
                    folder + entry.name + "/" * entry.is_dir()
                    for entry in islice(entries, MOST_ENTRIES)
                )
        return sorted(found)

    def read(self, paths: Sequence[str]) -> dict[str, str]:
        texts = {}
        for path in paths:
            file = self._root + path
            if os.path.isfile(file) and (
                not self._confined or os.path.realpath(file).startswith(self._root)
            ):
                try:
                    with open(file, "rb") as stream:
                        texts[path] = decoded(stream.read(MAX_BYTES))
                except OSError as error:
                    texts[path] = f"({printable(path)} could not be read: {error.strerror}.)"
        return texts


class CommitFiles:
    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self._commit = commit

    def names(self, folders: Sequence[str]) -> list[str]:
        entries = self._git.fields(
            "ls-tree", "-z", "-t", self._commit, "--", *(folder or "." for folder in folders)
        )
        return sorted(entry.partition("\t")[2] + "/" * entry.startswith("04") for entry in entries)

    def read(self, paths: Sequence[str]) -> dict[str, str]:
        if not (asked := [path for path in paths if path.isprintable()]):
            return {}
        request = os.fsencode("".join(f"{self._commit}:{path}\n" for path in asked))
        output = self._git.run(
            "cat-file", "--batch=%(objecttype) %(objectsize)", "--follow-symlinks", stdin=request
        )
        texts = {}
        start = 0
        for path in asked:
            end = output.stdout.index(b"\n", start)
            kind, _, size = output.stdout[start:end].rpartition(b" ")
            start = end + 1
            if size.isdigit():  # or else "missing"
                if kind == b"blob":
                    texts[path] = decoded(output.stdout[start : start + min(int(size), MAX_BYTES)])
                start += int(size) + 1
        return texts


class Editable:
    """A person's text file, which keeps its line endings and its BOM."""

    def __init__(self, path: Path, within: Path | None = None) -> None:
        self.path = path
        if within and not path.resolve().is_relative_to(within.resolve()):
            raise GatepostError(
                "outside-repository",
                f"{path} leads out of the repository.",
                f"ls -l {shlex.quote(str(path))}",
            )
        if path.exists() and path.stat().st_size > MAX_BYTES:
            raise GatepostError("too-large", f"{path} is larger than 2 MB.", edit_command(path))
        self._content = path.read_bytes() if path.exists() else b""
        try:
            self.text = decoded(self._content, "strict")
        except UnicodeDecodeError:
            raise GatepostError(
                "unreadable", f"{path} is not saved as UTF-8.", edit_command(path)
            ) from None

    def save(self, text: str) -> None:
        encoding = _encoding(self._content)
        ending = "\r\n" if "\r\n" in self._content.decode(encoding) else "\n"
        replace_file(self.path, text.replace("\n", ending).encode(encoding))
