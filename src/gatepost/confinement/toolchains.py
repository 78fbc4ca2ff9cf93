"""Finds what PATH leads to: the programs, and the installations that they belong to."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from gatepost.confinement.known import known

# Only the system's package manager writes here, and all that it installs may be read anyway.
_OF_THE_SYSTEM = ("/bin", "/sbin", "/usr/bin", "/usr/sbin")
_INTERPRETER = re.compile(r"(ba|da|z)?sh|python[\d.]*|node|ruby|perl")
_BEFORE_A_PROGRAM = re.compile(r"[;&|(){]+|!|exec|env|if|then|else|do|-\w+|\w+=.*")


def on_path(search_path: str, home: str) -> frozenset[str]:
    """Return the paths that the programs on a PATH need."""
    folders = []
    for folder in filter(os.path.isabs, search_path.split(os.pathsep)):
        with suppress(OSError):
            folders.append((os.path.normpath(folder), os.stat(folder).st_mtime_ns))
    return _in_folders(tuple(folders), home)


@lru_cache(maxsize=16)
def _in_folders(folders: tuple[tuple[str, int], ...], home: str) -> frozenset[str]:
    """Each folder comes with the time of its last change, so that a new program is noticed."""
    search = _Search(home)
    for folder, _ in folders:
        search.add_folder(folder)
    return frozenset(search.found)


@lru_cache(maxsize=16)
def run_by(commands: tuple[str, ...], home: str) -> frozenset[str]:
    """Return the paths needed by the programs and scripts that commands name by absolute path."""
    search = _Search(home)
    for command in commands:
        for word in _programs_in(command):
            path = re.sub(r"^(~|\$HOME|\$\{HOME\})(?=/)", lambda _: home, word)
            if os.path.isabs(path) and os.path.isfile(path):
                search.add_program(path)
    return frozenset(search.found)


@lru_cache(maxsize=16)
def installed(search_path: str) -> frozenset[str]:
    """Return those of the programs with known caches that are on a PATH."""
    return frozenset(name for name in known().caches if shutil.which(name, path=search_path))


def _programs_in(command: str) -> Iterator[str]:
    """Yield each command's first word, and the script that it gives to an interpreter."""
    for line in command.splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        expected = True
        with suppress(ValueError):  # a quotation that goes on in the next line
            for word in words:
                if re.fullmatch(r"[;&|(]+", word):
                    expected = True
                elif expected and not _BEFORE_A_PROGRAM.fullmatch(word):
                    yield word
                    expected = _INTERPRETER.fullmatch(os.path.basename(word)) is not None


class _Search:
    """Follows programs to their installations, through links and `#!` lines."""

    def __init__(self, home: str) -> None:
        self._home = os.path.realpath(home)
        self._listed: set[str] = set()
        self.found: set[str] = set()

    def add_folder(self, folder: str) -> None:
        real = os.path.realpath(folder)
        if real == self._home or real == "/":
            return
        self.found.add(folder)
        if real in self._listed or real in _OF_THE_SYSTEM:
            return
        self._listed.add(real)
        self.found.update(self._installation_around(real))
        with suppress(OSError), os.scandir(real) as entries:
            for entry in entries:
                if entry.is_symlink() and entry.is_file():
                    self.add_program(entry.path)
                elif entry.is_file():
                    self._add_interpreter(entry.path)

    def add_program(self, path: str) -> None:
        if path in self.found:
            return
        self.found.add(path)
        real = os.path.realpath(path)
        packages, inside, _ = real.partition("/node_modules/")
        if inside:
            self.found.add(f"{packages}/node_modules")
        # A virtual environment's python is a link that leads out of it.
        for folder in {os.path.dirname(path), os.path.dirname(real)}:
            if os.path.basename(folder) == "bin":
                self.add_folder(folder)
        self._add_interpreter(real)

    def _add_interpreter(self, script: str) -> None:
        with suppress(OSError), open(script, "rb", buffering=0) as file:
            line = re.match(rb"#! ?(/\S+)", file.read(256))
            if line:
                self.add_program(os.fsdecode(line[1]))

    def _installation_around(self, folder: str) -> Iterable[str]:
        """Return what belongs with a folder of programs.

        That is never all of the folder above, which may be a project with a `.env` in it.
        """
        prefix, name = os.path.split(folder)
        if prefix in (self._home, f"{self._home}/.local", "/"):
            return []
        if name == "shims" or (name == ".bin" and prefix.endswith("/node_modules")):
            return [prefix]
        if name not in ("bin", "sbin"):
            return []
        if os.path.lexists(f"{prefix}/.git"):
            return [f"{prefix}/lib", f"{prefix}/libexec"]
        parts = known().paths.installation
        if os.path.exists(f"{prefix}/go.env") or os.path.exists(f"{prefix}/VERSION"):
            parts += known().paths.go_installation
        return filter(os.path.exists, (f"{prefix}/{part}" for part in parts))
