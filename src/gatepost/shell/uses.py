"""What a walk notes beside effects: the files that decide what runs, and what it could not follow.

The action gate rates effects. The landing gate reads these notes, through `dependencies`.
"""

from collections.abc import Callable, Iterable

from msgspec import Struct

from gatepost.shell.value import Value


class Place(Struct, frozen=True):
    """Where a command stands."""

    cwd: str  # empty when it cannot be known
    script: str = ""  # the file that holds the command, if any does


class ScriptRun(Struct, frozen=True):
    """A file that is run as code. It need not exist."""

    path: str  # as the command names it, with no link resolved
    place: Place
    by_shell: bool = False  # it is given to a shell, as in `sh FILE` and `source FILE`


class TaskFile(Struct, frozen=True):
    """A file that defines a task which is run, or that would define it if the file existed."""

    path: str
    # Returns the part of the file's text that bears on the task. Without it, all of the file does.
    excerpt: Callable[[str], object] | None = None
    is_pattern: bool = False  # `path` is a glob, whose `*` matches slashes too


class Doubt(Struct, frozen=True):
    """A command that may run any of its words: an unknown wrapper, or a computed program."""

    words: tuple[Value, ...]
    place: Place


class Unread(Struct, frozen=True):
    """Shell text that could not be followed to its end."""

    text: str
    place: Place


class MayRun(Struct, frozen=True):
    """Shell texts that were not followed, and that may run here all the same."""

    texts: Iterable[str]  # may be a generator, so that only a reader of these notes pays for them
    place: Place


class EveryPackage(Struct, frozen=True):
    """Package scripts that may run in any package of the repository."""

    names: tuple[str, ...]


Use = ScriptRun | TaskFile | Doubt | Unread | MayRun | EveryPackage
