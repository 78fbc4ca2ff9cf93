"""Files on disk or in a commit, read in the same way.

Paths are relative, and a folder's ends with a slash.
"""

import codecs
import os
import shlex
from collections.abc import Sequence
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Protocol

from gatepost.core.error import GatepostError
from gatepost.core.files import replace_file
from gatepost.core.text import edit_command, printable
from gatepost.git import Git
from gatepost.git.batch import file_contents
from gatepost.git.entries import FOLDER, tree_entries

MAX_BYTES = 2 * 1024 * 1024
MOST_ENTRIES = 3000  # that are listed of one folder on disk


class Files(Protocol):
    """A folder on disk, or a commit."""

    def names(self, folders: Sequence[str]) -> list[str]:
        """Return what lies directly in these folders, in order. The root is the empty string."""

    def read(self, paths: Sequence[str]) -> dict[str, str]:
        """Return the texts of those paths that exist."""


def decoded(content: bytes, errors: str = "replace") -> str:
    """Return a file's text, with line feeds for its line endings."""
    return TextIOWrapper(BytesIO(content), "utf-8-sig", errors).read()


class Folder:
    """The files in a folder on disk.

    With `confined`, no symlink is followed out of it, so a repository cannot name a private file.
    """

    def __init__(self, root: Path, *, confined: bool = False) -> None:
        self._root = os.path.join(os.path.realpath(root), "")
        self._confined = confined

    def names(self, folders: Sequence[str]) -> list[str]:
        found: list[str] = []
        for folder in folders:
            # Most of those that are asked for do not exist, and a private one must not cost a
            # session its context.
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
            if not os.path.isfile(file):
                continue
            if self._confined and not os.path.realpath(file).startswith(self._root):
                continue
            try:
                with open(file, "rb") as stream:
                    texts[path] = decoded(stream.read(MAX_BYTES))
            except OSError as error:
                texts[path] = f"({printable(path)} could not be read: {error.strerror}.)"
        return texts


class CommitFiles:
    """The files of one commit."""

    def __init__(self, git: Git, commit: str) -> None:
        self._git = git
        self._commit = commit

    def names(self, folders: Sequence[str]) -> list[str]:
        paths = [folder or "." for folder in folders]
        names = []
        for path, entry in tree_entries(self._git, "-t", self._commit, "--", *paths).items():
            names.append(f"{path}/" if entry.mode == FOLDER else path)
        return sorted(names)

    def read(self, paths: Sequence[str]) -> dict[str, str]:
        asked = [path for path in paths if path.isprintable()]
        contents = file_contents(self._git, self._commit, asked)
        return {path: decoded(content[:MAX_BYTES]) for path, content in contents.items()}


class Editable:
    """A person's text file, which keeps its line endings and its BOM."""

    def __init__(self, path: Path, within: Path | None = None) -> None:
        self.path = path
        if within and not path.resolve().is_relative_to(within.resolve()):
            message = f"{path} leads out of the repository."
            raise GatepostError("outside-repository", message, f"ls -l {shlex.quote(str(path))}")
        self._content = b""
        if path.exists():
            if path.stat().st_size > MAX_BYTES:
                raise GatepostError("too-large", f"{path} is larger than 2 MB.", edit_command(path))
            self._content = path.read_bytes()
        try:
            self.text = decoded(self._content, "strict")
        except UnicodeDecodeError:
            message = f"{path} is not saved as UTF-8."
            raise GatepostError("unreadable", message, edit_command(path)) from None

    def save(self, text: str) -> None:
        content = text.encode()
        if b"\r\n" in self._content:
            content = content.replace(b"\n", b"\r\n")
        if self._content.startswith(codecs.BOM_UTF8):
            content = codecs.BOM_UTF8 + content
        replace_file(self.path, content)
