"""A place beside a checkout's files, where new ones are written before any old one is touched."""

import marshal
import os
import shlex
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from gatepost.core.error import ErrorCode, GatepostError
from gatepost.git import TIMEOUT, Git
from gatepost.git.move import renames
from gatepost.git.move.disk import Found, is_real_folder, parents

_PREFIX = ".gatepost-staging-"


class CheckoutBusy(GatepostError):
    """The files were not swapped, and the checkout is as it was."""

    def __init__(self, root: Path, cause: str, *, passing: bool = False) -> None:
        message = f"The files in {root} could not be replaced, and are as they were. {cause}"
        super().__init__(
            ErrorCode.CHECKOUT_BUSY, message, f"git -C {shlex.quote(str(root))} status"
        )
        self.passing = passing  # someone else was at work there, so another try may succeed


class Staging:
    """Write the new files under `files`, at their paths in the checkout, and then call `swap`.

    with Staging(git) as staging:
        (staging.files / "notes.txt").write_text("new")
        staging.swap(in_the_way(git.cwd, "notes.txt"))
    """

    def __init__(self, git: Git) -> None:
        self._git = git
        self._root = git.cwd
        self._swapping = False

    def __enter__(self) -> "Staging":
        # A rename cannot leave its file system, and a linked worktree's git directory may be on
        # another.
        home = self._root / ".git" if (self._root / ".git").is_dir() else self._root
        _remove_abandoned(home)
        self.folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=home))
        self.files = self.folder / "new"
        try:
            (self.folder / ".gitignore").write_bytes(b"*\n")
            self.files.mkdir()
        except OSError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if not self._swapping:  # after Ctrl-C the script goes on, and needs the folder
            shutil.rmtree(self.folder, ignore_errors=True)

    def swap(
        self,
        outgoing: Found,
        *,
        unchanged: Mapping[str, renames.Mark] | None = None,
        index: tuple[str, str] | None = None,
        last: Sequence[str] = (),
    ) -> None:
        """Remove `outgoing` from the checkout and bring the staged files in, all or nothing.

        Nothing happens if one of `outgoing` or `unchanged` has changed since it was seen, or if the
        command `last` fails. `index` names a new index and the one that it replaces.
        """
        leaving = [
            (str(self._root / path), str(self.folder / f"old-{number}"), renames.mark_of(status))
            for number, (path, status) in enumerate(outgoing.items())
        ]
        coming = [
            (str(self.files / path), str(self._root / path), None)
            for path in self._incoming("", outgoing)
        ]
        folders = {
            folder
            for path in outgoing
            for folder in parents(path)
            if not (self.files / folder).exists()
        }
        emptied = [str(self._root / folder) for folder in sorted(folders, reverse=True)]
        plan = self.folder / "plan"
        plan.write_bytes(
            marshal.dumps((leaving + coming, dict(unchanged or {}), index, list(last), emptied))
        )

        # As an alias, the script gets a session of its own, and passes our settings on to the git
        # that it runs.
        script = shlex.join([sys.executable, "-I", "-S", renames.__file__])
        self._swapping = True
        done = self._git.attempt(
            "-c", f"alias.gatepost-advance=!{script}", "gatepost-advance", str(plan)
        )
        self._swapping = False
        if done.code:
            raise CheckoutBusy(self._root, done.stderr, passing=done.code == renames.CHANGED)

    def _incoming(self, folder: str, outgoing: Found) -> Iterator[str]:
        """Yield the staged paths to rename. A folder that the checkout lacks comes whole."""
        for name in sorted(os.listdir(self.files / folder)):
            path = os.path.join(folder, name)
            if (
                path not in outgoing
                and is_real_folder(self.files / path)
                and is_real_folder(self._root / path)
            ):
                yield from self._incoming(path, outgoing)
            else:
                yield path


def _remove_abandoned(home: Path) -> None:
    """Remove what a killed Gatepost left, once no command of its can still be running."""
    for folder in home.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if folder.stat().st_mtime < time.time() - 2 * TIMEOUT:
                shutil.rmtree(folder)
