"""A folder of the repository, and what is proposed for it."""

import shutil
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from gatepost.config.checks import Check


class Project(Struct, frozen=True):
    """A folder that may hold a project, and the `PATH` that its tools would be found on."""

    path: Path
    files: Collection[str]  # that a fresh checkout would have, relative to `path`
    search_path: str

    def read(self, name: str) -> str:
        """Return a file's text, or "" if a fresh checkout would not have it."""
        file = self.path / name
        if name not in self.files or not file.is_file():
            return ""
        return file.read_text("utf-8-sig", errors="replace")

    def has_program(self, name: str) -> bool:
        return shutil.which(name, path=self.search_path) is not None


class Toolchain(Struct, frozen=True):
    """How one of a project's toolchains is checked."""

    name: str
    checks: dict[str, Check]
    setup: str = ""
    keep: tuple[str, ...] = ()
    used_by: str = ""  # a pattern for the commands that rely on `setup` and `keep`
    complaint: str = ""  # why a file could not be used
