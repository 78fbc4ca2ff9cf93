"""A folder of the repository, and what is proposed for it."""

import shutil
from collections.abc import Collection
from pathlib import Path

from msgspec import Struct

from gatepost.config.checks import Check


class Project(Struct, frozen=True):
    path: Path
    files: Collection[str]  # that a fresh checkout would have, relative to `path`
    search_path: str

    def read(self, name: str) -> str:
        there = name in self.files and (self.path / name).is_file()
        return (self.path / name).read_text("utf-8-sig", errors="replace") if there else ""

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
