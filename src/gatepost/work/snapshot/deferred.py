"""Putting off the saving of large files, so that a busy database is not stored at each edit."""

from collections.abc import Callable


def every_file(path: str) -> bool:
    """Ask for every large file to be saved."""
    return True


class DeferredFiles:
    """The large files of which a snapshot has only the id, because its call cannot touch them."""

    def __init__(self) -> None:
        self._paths: set[str] = set()
        self._is_wanted: Callable[[str], bool] = every_file

    def want(self, is_wanted: Callable[[str], bool]) -> set[str]:
        """Say which files are to be saved from now on, and return those to read again for that."""
        self._is_wanted = is_wanted
        due = set(filter(is_wanted, self._paths))
        self._paths -= due
        return due

    def defer(self, path: str) -> bool:
        """Return whether a file may stay unsaved, and remember the file if so."""
        if self._is_wanted(path):
            return False
        self._paths.add(path)
        return True
