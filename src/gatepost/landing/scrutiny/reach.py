"""Which changes alter what a command runs: its scripts, Make targets and package scripts.

This reads ordinary commands as they are written. A path that is only known at run time is left to `[land] protect`.
"""

import posixpath
import re
import shlex
import sys
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from functools import cache

import msgspec
from msgspec import Struct

from gatepost.git import Git
from gatepost.landing.scrutiny.knowledge import PROGRAMS, RUNNERS, is_a

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
_STANDARD = sys.stdlib_module_names
_FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir")
_EVERY_PACKAGE = (
    "-r",
    "--recursive",
    "-w",
    "-ws",
    "--workspace",
    "--workspaces",
    "workspace",
    "workspaces",
    "--filter",
)


class _Package(Struct):
    scripts: dict[str, str] = {}


class _Place(Struct, frozen=True):
    cwd: str = ""
    script: str = ""  # the file that holds the command, unless the policy does


class Reach:
    """Follows commands through the base's files, and collects the changed ones in `altered`."""

    def __init__(self, git: Git, base: str, commit: str, changed: Collection[str], *, whole: bool) -> None:
        self._read = cache(lambda at, path: (git.blob(at, path) or b"").decode("utf-8-sig", errors="replace"))
        self._base, self._commit, self._changed = base, commit, changed
        self._whole = whole  # count all that a script runs in turn, not only its tooling
        self._seen: set[tuple[object, ...]] = set()
        self.altered: set[str] = set()

    def follow(self, text: str, place: _Place | None = None) -> None:
        place = place or _Place()
        for words in _commands(text):
            if words[0] == "cd" and len(words) > 1:
                place = _Place("" if "$" in words[-1] else _join(place.cwd, words[-1]), place.script)
            elif self._first(place, *words):
                self._command(words, place)

    def _first(self, *key: object) -> bool:
        count = len(self._seen)
        self._seen.add(key)
        return count < len(self._seen) < 5000

    def _command(self, words: list[str], place: _Place) -> None:
        program, *arguments = words
        name = posixpath.basename(program).rstrip("0123456789.") or program
        if "/" in program:
            self._script(program, place)
        if name in ("make", "gmake"):
            self._make(arguments, place)
        if name in PROGRAMS["package_managers"] or (name == "node" and "--run" in arguments):
            self._package(arguments, place)
        if name in PROGRAMS["shells"] or name in PROGRAMS["interpreters"]:
            self._interpreted(name, arguments, place)
        elif program.endswith(".py"):
            self._script(program, place)
        self._note(*(_join(place.cwd, file) for file in RUNNERS.get(name, ())))

    def _interpreted(self, name: str, arguments: list[str], place: _Place) -> None:
        shell = name in PROGRAMS["shells"]
        for index, word in enumerate(arguments):
            rest = arguments[index + 1 :]
            if word == "-m" and rest:
                module = _join(place.cwd, rest[0].replace(".", "/"))
                if not place.script or self._whole or is_a("tooling", module):
                    self._note(f"{module}.py", f"{module}/__main__.py")
                return self.follow(shlex.join(rest), place)
            if shell and re.fullmatch(r"-[a-z]*c", word) and rest:
                return self.follow(rest[0], place)
            if not shell and word in ("-c", "-e", "--test", "test"):
                return None
            if not (word.startswith("-") or word == "run" or (index and arguments[index - 1] in PROGRAMS["valued"])):
                return self._script(word, place, shell=shell)
        return None

    def _script(self, word: str, place: _Place, *, shell: bool = False) -> None:
        # A path that starts with a variable is nearly always relative to the root or to the script.
        tail = re.sub(r"^.*\$[^/]*/", "", word)
        folders = (place.cwd, posixpath.dirname(place.script), *(("",) if tail != word else ()))
        for path in {_join(folder, tail) for folder in (folders if place.script else folders[::2])}:
            ours = not path.startswith(("/", "../")) and self._first(path, place.cwd, shell, not place.script)
            if ours and (shell or self._whole or not place.script or is_a("tooling", path)):
                self._note(path)
                self._inside(path, place, shell)

    def _inside(self, path: str, place: _Place, shell: bool) -> None:
        if len(self._changed) == len(self.altered):
            return
        text = self._read(self._base, path)
        if re.fullmatch(r"[\w./-]+", text):  # as git stores a symlink
            self._script(_join(posixpath.dirname(path), text), _Place(), shell=shell)
        elif shell or path.endswith(".sh") or re.match(r"#!.*sh\b", text):
            self.follow(text, _Place(place.cwd, path))
        elif self._whole and text and (path.endswith(".py") or re.match(r"#!.*python", text)):
            self._imports(posixpath.dirname(path), text)

    def _imports(self, folder: str, source: str) -> None:
        """Python looks beside a script first, even for a module that the standard library has."""
        names = set(re.findall(r"\w+", " ".join(re.findall(r"^\s*(?:from\s+\w+|import\s.*)", source, re.MULTILINE))))
        for path in self._changed:
            module = re.fullmatch(rf"{re.escape(posixpath.join(folder, ''))}(\w+)(/.*)?\.py", path)
            if module and (module[1] in names or (module[1] in _STANDARD and module[2] in (None, "/__init__"))):
                self._note(path)

    def _make(self, arguments: list[str], place: _Place) -> None:
        cwd = _join(place.cwd, _option(arguments, _FOLDER_OPTIONS))
        named = _option(arguments, ("-f", "--file", "--makefile"))
        values = {_option(arguments, _FOLDER_OPTIONS), named}
        goals = [it for it in arguments if not re.search(r"^-|=|^\d+$|\$", it) and it not in values]
        files = [_join(cwd, name) for name in ([named] if named else _MAKEFILES)]
        if self._first("make", *files, *goals):
            self._makefiles(files, goals, cwd)

    def _makefiles(self, files: list[str], goals: list[str], cwd: str) -> None:
        from gatepost.landing.scrutiny.makefile import slice_for

        for path in files:
            text = self._read(self._base, path)
            before = slice_for(text, goals)
            # A new makefile may take the place of the one that make would have read.
            if path in self._changed and (not text or before != slice_for(self._read(self._commit, path), goals)):
                self._note(path)
            for include in before.includes:
                self._note(*(it for it in self._changed if fnmatchcase(it, _join(cwd, include))))
            for recipe in before.recipes:
                self.follow(recipe, _Place(cwd, path))

    def _package(self, arguments: list[str], place: _Place) -> None:
        names = [it for it in arguments if not it.startswith("-")] or ["install"]
        names += ["test"] * ("t" in names)
        if {*names} & {*PROGRAMS["install_words"]}:
            names += PROGRAMS["install_scripts"]
        paths = {_join(place.cwd, _option(arguments, _FOLDER_OPTIONS), "package.json")}
        if any(it.partition("=")[0] in _EVERY_PACKAGE for it in arguments):
            paths.update(it for it in self._changed if posixpath.basename(it) == "package.json")
        for path in paths:
            before = _scripts(self._read(self._base, path), names)
            if path in self._changed and before != _scripts(self._read(self._commit, path), names):
                self._note(path)
            for script in before.values():
                self.follow(script, _Place(posixpath.dirname(path), path))

    def _note(self, *paths: str) -> None:
        self.altered.update(path for path in paths if path in self._changed)


def _scripts(manifest: str, names: list[str]) -> dict[str, str]:
    try:
        scripts = msgspec.json.decode(manifest, type=_Package).scripts
    except msgspec.DecodeError:
        return {}
    patterns = [when + name for name in names for when in ("pre", "", "post")]
    return {name: script for name, script in scripts.items() if any(fnmatchcase(name, it) for it in patterns)}


def _option(arguments: list[str], names: Collection[str]) -> str:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, given, value = word.partition("=")
        if name in names:
            return value if given else following
        if word[:2] in names:
            return word[2:]
    return ""


def _join(*parts: str) -> str:
    path = posixpath.normpath(posixpath.join(*parts))
    return "" if path == "." else path


def _commands(text: str) -> Iterator[list[str]]:
    """Each simple command, from its program on."""
    text = re.sub(r"\$\((?:dirname|pwd|git rev-parse)[^()]*\)", "$DIR", text.replace("\\\n", " "))
    for line in text.splitlines():
        words: list[str] = []
        for token in [*_tokens(line), ";"]:
            if token.strip(";&|()`"):
                words.append(token)
                continue
            if command := _unwrapped(words):
                yield command
            words = []
        for inner in re.findall(r"\$\(([^()]+)\)", line):
            yield from _commands(inner)


def _tokens(line: str) -> list[str]:
    if line.lstrip().startswith("#"):
        return []
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()`")
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return list(lexer)
    except ValueError:  # a quotation that runs over several lines
        return line.split()


def _unwrapped(words: list[str]) -> list[str]:
    for index, word in enumerate(words):
        value = index and words[index - 1] in PROGRAMS["valued"]
        if not (value or word in PROGRAMS["prefixes"] or re.match(r"-|\w+=|[\d.]*\d[smh]?$|\d?[<>]", word)):
            return words[index:]
    return []
