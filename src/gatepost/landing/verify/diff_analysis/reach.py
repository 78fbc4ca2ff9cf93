"""Which changes alter what a check or a role runs: its scripts, Make targets and package scripts.

`shell.dependencies` follows the commands through the base's files. This module compares what it
finds with the change.
"""

import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator
from fnmatch import fnmatchcase

from gatepost.git import Git
from gatepost.landing.verify.diff_analysis.knowledge import is_a
from gatepost.shell.commit_files import ROOT, CommitFiles
from gatepost.shell.dependencies import dependencies_of
from gatepost.shell.programs.scripts import language_of
from gatepost.shell.uses import ScriptRun, TaskFile

_IMPORT = re.compile(r"^[ \t]*(?:from\s+\w+|import\s.*)", re.MULTILINE)


class CheckDependencies:
    """The changed files that some commands depend on.

    A check's script also runs the product and its tests, so of what a script runs in turn, only
    tooling counts. With `whole`, as for a role, all of it counts.
    """

    def __init__(
        self, git: Git, base: str, commit: str, changed: Collection[str], *, whole: bool
    ) -> None:
        self._base = CommitFiles(git, base)
        self._commit = CommitFiles(git, commit)
        self._changed = {f"{ROOT}/{path}" for path in changed}
        self._whole = whole

    def altered(self, commands: Iterable[str]) -> set[str]:
        """Return the changed paths that alter what the commands do."""
        found = dependencies_of(commands, self._base)
        paths = set(found.doubted)
        for pattern in found.doubted_patterns:
            paths.update(self._changed_like(pattern))
        for script in set(found.scripts):
            paths.update(self._of_script(script))
        for task_file in found.task_files:
            paths.update(self._of_task_file(task_file))
        if not found.is_complete:
            paths.update(filter(_is_tooling, self._changed))
        paths.update(self._base.links_followed)
        return {_relative(path) for path in paths & self._changed}

    def _changed_like(self, pattern: str) -> list[str]:
        return [path for path in self._changed if fnmatchcase(path, pattern)]

    def _of_script(self, script: ScriptRun) -> Iterator[str]:
        real = self._base.behind_link(script.path)
        is_named_by_policy = not script.place.script
        is_tooling = script.by_shell or _is_tooling(script.path) or _is_tooling(real)
        if self._whole or is_named_by_policy or is_tooling:
            yield real
        if self._whole and (text := self._base.text(real)) and language_of(real, text) == "python":
            yield from self._imported_from(posixpath.dirname(real), text)

    def _imported_from(self, folder: str, source: str) -> Iterator[str]:
        """Yield the changed modules beside a Python script that the script may import.

        Python looks there first, even for a module that the standard library has.
        """
        imported = set(re.findall(r"\w+", " ".join(_IMPORT.findall(source))))
        for path in self._changed:
            module = re.fullmatch(rf"{re.escape(folder)}/(\w+)(/.*)?\.py", path)
            if not module:
                continue
            name, inner = module.groups()
            shadows_library = name in sys.stdlib_module_names and inner in (None, "/__init__")
            if shadows_library or name in imported:
                yield path

    def _of_task_file(self, task_file: TaskFile) -> Iterator[str]:
        if task_file.is_pattern:
            paths = self._changed_like(task_file.path)
        else:
            paths = [self._base.behind_link(task_file.path)]
        for path in self._changed.intersection(paths):
            before = self._base.text(path)
            after = self._commit.text(path)
            excerpt = task_file.excerpt
            is_comparable = before is not None and after is not None
            if not (excerpt and is_comparable) or excerpt(before or "") != excerpt(after or ""):
                yield path
            elif self._commit.behind_link(path) != path:
                yield path  # it has become a link, to a file that nobody has looked at


def _relative(path: str) -> str:
    return path.removeprefix(f"{ROOT}/")


def _is_tooling(path: str) -> bool:
    return is_a("tooling", _relative(path))
