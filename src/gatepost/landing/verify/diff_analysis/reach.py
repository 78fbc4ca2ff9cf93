"""Which changes alter what a command runs: its scripts, Make targets and package scripts.

This reads ordinary commands as they are written. A path that is only known at run time is left to `[land] protect`.
"""

import posixpath
import re
import shlex
import sys
from collections import deque
from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase

import msgspec
from msgspec import Struct

from gatepost.git import Git
from gatepost.landing.verify.diff_analysis.commands import commands
from gatepost.landing.verify.diff_analysis.files import CommittedFiles, join
from gatepost.landing.verify.diff_analysis.knowledge import is_a, known

_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")
# a script may call itself in ever deeper directories. Past this, all changed tooling counts
_MOST_STEPS = 5000


class _Package(Struct):
    scripts: dict[str, object] = {}  # a list of strings often stands in for a comment


class _Place(Struct, frozen=True):
    cwd: str = ""
    script: str = ""  # the file that holds the command, unless the policy does


class CheckDependencies:
    """Follows commands through the base's files. With `whole`, all that a script runs counts, not only its tooling."""

    def __init__(
        self, git: Git, base: str, commit: str, changed: Collection[str], *, whole: bool
    ) -> None:
        self._base = CommittedFiles(git, base)
        self._commit = CommittedFiles(git, commit)
        self._changed = changed
        self._whole = whole
        self._due: deque[tuple[str, _Place]] = deque()
        self._seen: set[tuple[object, ...]] = set()
        self._altered: set[str] = set()

    def altered(self, scripts: Iterable[str]) -> set[str]:
        """The changed paths that alter what the scripts do."""
        self._due += ((script, _Place()) for script in scripts)
        while self._due and len(self._seen) < _MOST_STEPS:
            script, place = self._due.popleft()
            for words in commands(script):
                if words[0] == "cd" and len(words) > 1:
                    place = _Place(
                        "" if "$" in words[-1] else join(place.cwd, words[-1]), place.script
                    )
                elif self._first(place, *words):
                    self._command(words, place)
        if self._due:
            self._note(*(path for path in self._changed if is_a("tooling", path)))
        return self._altered

    def _follow(self, script: str, place: _Place) -> None:
        self._due.append((script, place))

    def _first(self, *key: object) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    def _command(self, words: list[str], place: _Place) -> None:
        programs = known().programs
        program, *arguments = words
        name = posixpath.basename(program).rstrip("0123456789.") or program
        if "/" in program:
            self._script(program, place)
        if name in ("make", "gmake"):
            self._make(arguments, place)
        if name in programs["package_managers"] or (name == "node" and "--run" in arguments):
            self._package(arguments, place)
        if name in programs["shells"] or name in programs["interpreters"]:
            self._interpreted(name, arguments, place)
        elif program.endswith(".py"):
            self._script(program, place)
        self._note(*(join(place.cwd, file) for file in known().runners.get(name, ())))

    def _interpreted(self, name: str, arguments: list[str], place: _Place) -> None:
        shell = name in known().programs["shells"]
        valued = known().programs["valued"]
        for index, word in enumerate(arguments):
            following = arguments[index + 1] if index + 1 < len(arguments) else ""
            if word == "-m" and following:
                module = join(place.cwd, following.replace(".", "/"))
                if not place.script or self._whole or is_a("tooling", module):
                    self._note(f"{module}.py", f"{module}/__main__.py")
                return self._follow(shlex.join(arguments[index + 1 :]), place)
            if shell and re.fullmatch(r"-[a-z]*c", word) and following:
                return self._follow(following, place)
            if not shell and word in ("-c", "-e", "--test", "test"):
                return None
            if not (
                word.startswith("-") or word == "run" or (index and arguments[index - 1] in valued)
            ):
                return self._script(word, place, shell=shell)
        return None

    def _script(self, word: str, place: _Place, *, shell: bool = False) -> None:
        tail = re.sub(r"^.*\$[^/$]*/", "", word)
        folders = {place.cwd}
        if place.script:
            folders.add(posixpath.dirname(place.script))
        # a path that starts with a variable is nearly always relative to the script or the root
        if tail != word:
            folders.add("")
        for path in {join(folder, tail) for folder in folders}:
            ours = not path.startswith(("/", "../")) and self._first(
                path, place.cwd, shell, not place.script
            )
            if ours and (shell or self._whole or not place.script or self._is_tooling(path)):
                self._note(path)
                self._inside(path, place, shell)

    def _is_tooling(self, path: str) -> bool:
        return is_a("tooling", path) or is_a("tooling", self._base.way_to(path)[-1])

    def _inside(self, path: str, place: _Place, shell: bool) -> None:
        if len(self._changed) == len(self._altered):
            return
        text = self._base.script(real := self._real(path))
        for name in {path, real}:  # a script may look beside either
            if shell or name.endswith(".sh") or re.match(r"#!.*sh\b", text):
                self._follow(text, _Place(place.cwd, name))
            elif self._whole and text and (name.endswith(".py") or re.match(r"#!.*python", text)):
                self._imports(posixpath.dirname(real), text)

    def _imports(self, folder: str, source: str) -> None:
        """Python looks beside a script first, even for a module that the standard library has."""
        names = set(
            re.findall(
                r"\w+",
                " ".join(re.findall(r"^[ \t]*(?:from\s+\w+|import\s.*)", source, re.MULTILINE)),
            )
        )
        for path in self._changed:
            module = re.fullmatch(rf"{re.escape(posixpath.join(folder, ''))}(\w+)(/.*)?\.py", path)
            shadows = (
                module and module[1] in sys.stdlib_module_names and module[2] in (None, "/__init__")
            )
            if shadows or (module and module[1] in names):
                self._note(path)

    def _make(self, arguments: list[str], place: _Place) -> None:
        folder = _option(arguments, known().programs["folder_options"])
        named = _option(arguments, ("-f", "--file", "--makefile"))
        cwd = join(place.cwd, folder)
        goals = [
            it
            for it in arguments
            if not re.search(r"^-|=|^\d+$|\$", it) and it not in (folder, named)
        ]
        files = [join(cwd, name) for name in ([named] if named else _MAKEFILES)]
        if self._first("make", *files, *goals):
            self._makefiles(files, goals, cwd)

    def _makefiles(self, files: list[str], goals: list[str], cwd: str) -> None:
        from gatepost.landing.verify.diff_analysis.makefile import lines_for, recipes

        for path in map(self._real, files):
            text = self._base.text(path)
            included = self._included(text, goals, cwd)
            before = lines_for([text, *included], goals)
            # A new makefile may take the place of the one that make would have read.
            if path in self._changed and (
                not text or before != lines_for([self._commit.text(path), *included], goals)
            ):
                self._note(path)
            for recipe in recipes(before):
                self._follow(recipe, _Place(cwd, path))

    def _included(self, makefile: str, goals: list[str], cwd: str) -> list[str]:
        """The text of all that a makefile includes, however indirectly. Any change to those files counts."""
        from gatepost.landing.verify.diff_analysis.makefile import includes, lines_for

        texts: list[str] = []
        seen: set[str] = set()
        while (
            new := {join(cwd, it) for it in includes(lines_for([makefile, *texts], goals))} - seen
        ):
            seen |= new
            paths = [path for pattern in sorted(new) for path in self._base.matching(pattern)]
            self._note(
                *paths, *(it for it in self._changed for pattern in new if fnmatchcase(it, pattern))
            )
            texts += (self._base.text(self._real(it)) for it in paths)
        return texts

    def _package(self, arguments: list[str], place: _Place) -> None:
        programs = known().programs
        names = [it for it in arguments if not it.startswith("-")] or ["install"]
        names += ["test"] * ("t" in names)
        if programs["install_words"].intersection(names):
            names += programs["install_scripts"]
        paths = {join(place.cwd, _option(arguments, programs["folder_options"]), "package.json")}
        if any(it.partition("=")[0] in programs["every_package"] for it in arguments):
            paths.update(it for it in self._changed if posixpath.basename(it) == "package.json")
        for path in paths:
            before = _scripts(self._base.text(real := self._real(path)), names)
            if real in self._changed and before != _scripts(self._commit.text(real), names):
                self._note(real)
            for script in before.values():
                self._follow(script, _Place(posixpath.dirname(path), path))

    def _real(self, path: str) -> str:
        """Where a path leads. A change to a link on the way counts."""
        *links, real = self._base.way_to(path)
        self._altered.update(link for link in links if link in self._changed)
        return real

    def _note(self, *paths: str) -> None:
        self._altered.update(
            it for path in paths for it in (path, self._real(path)) if it in self._changed
        )


def _scripts(manifest: str, names: list[str]) -> dict[str, str]:
    try:
        scripts = msgspec.json.decode(manifest or "{}", type=_Package).scripts
    except (msgspec.DecodeError, RecursionError):
        return {manifest: ""}  # npm may read what we cannot, so any change to it counts
    patterns = [when + name for name in names for when in ("pre", "", "post")]
    return {
        name: str(script)
        for name, script in scripts.items()
        if any(fnmatchcase(name, it) for it in patterns)
    }


def _option(arguments: list[str], names: Collection[str]) -> str:
    for word, following in zip(arguments, [*arguments[1:], ""], strict=False):
        name, given, value = word.partition("=")
        if name in names:
            return value if given else following
        if word[:2] in names:
            return word[2:]
    return ""
