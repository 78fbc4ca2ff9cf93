"""Following a host's folder to where it really is.

The path policy names each host's files at their usual places. A variable or a link can put them
elsewhere, so a path there is also judged as it would usually be spelt: if the folder `~/.name` has
been moved to `~/.config/name`, then `~/.config/name/settings.json` is `~/.name/settings.json` too.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from gatepost.core.hosts.names import HOST_NAMES
from gatepost.core.hosts.profile import profile_of
from gatepost.hosts.install.receipt import InstallReceipt
from gatepost.shell.disk import within
from gatepost.system.places import Places


class MovedFolders:
    """The hosts' folders that are not at their usual places, for one decision.

    The agent of one host may go for the hooks of another, whose variable it need not have. So every
    place counts: the usual one, the one in each environment, and each that `install` wrote to.
    """

    def __init__(self, places: Places, environments: Sequence[Mapping[str, str]], cwd: str) -> None:
        self._places = places
        self._environments = environments
        self._cwd = cwd

    def usual_spellings(self, path: str) -> list[str]:
        """Return what a real path would be called if no folder had been moved."""
        return [
            usual + path[len(real) :]
            for real, usual in self._moves
            if within(path.lower(), real.lower())
        ]

    def has_hook_below(self, folder: str) -> bool:
        """Return whether the file that holds some host's hook lies below a folder, moved or not."""
        moved = [
            real + hook_file.removeprefix(usual)
            for real, usual in self._moves
            for hook_file in self._usual_hook_files
            if within(hook_file, usual)
        ]
        every = (*self._usual_hook_files, *moved)
        return any(within(hook_file, folder) and os.path.exists(hook_file) for hook_file in every)

    @cached_property
    def _home(self) -> str:
        return os.path.realpath(self._places.home)

    @cached_property
    def _usual_hook_files(self) -> list[str]:
        every = (profile_of(name).folders for name in HOST_NAMES)
        return [self._at_home(f"{each.settings.usual}/{each.hook_file}") for each in every]

    @cached_property
    def _moves(self) -> set[tuple[str, str]]:
        """Each real path, with the usual path that it stands for."""
        receipt = InstallReceipt.load(self._places)
        moves = {move for name in HOST_NAMES for move in self._places_of(name, receipt)}
        return {(real, usual) for real, usual in moves if real != usual}

    def _places_of(self, host: str, receipt: InstallReceipt) -> Iterator[tuple[str, str]]:
        folders = profile_of(host).folders
        for folder in {folders.settings, folders.data}:
            usual = self._at_home(folder.usual)
            places = {usual}
            for env in self._environments:
                if env.get(folder.variable):
                    places.add(str(folder.path(env, self._cwd)))
            if folder == folders.settings:
                places |= receipt.folders.get(host, set())
            for place in places:
                yield self._real(place), usual
                hook_file = f"{place}/{folders.hook_file}"
                if _is_link(hook_file):  # as into a repository of dotfiles
                    yield os.path.realpath(hook_file), f"{usual}/{folders.hook_file}"

    def _real(self, path: str) -> str:
        """Return a path's real form.

        Most decisions come here, so the home is not resolved again.
        """
        above = path
        while above != self._home:
            above, _, name = above.rpartition("/")
            if name in ("", ".", "..") or _is_link(f"{above}/{name}"):
                return os.path.realpath(path)
        return path

    def _at_home(self, path: str) -> str:
        return path.replace("~", self._home, 1)


def _is_link(path: str) -> bool:
    # Most of these paths do not exist, and `access` finds that out without raising an error.
    return os.access(path, os.F_OK, follow_symlinks=False) and os.path.islink(path)
