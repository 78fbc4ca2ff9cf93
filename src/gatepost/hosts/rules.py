"""The files in which a user gives a host rules of its own."""

from collections.abc import Callable, Iterator
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from gatepost.core.calls.event import Ruling

# Each rule is in Gatepost's own notation.
FoundRules = Iterator[tuple[Ruling, str]]


class Owner(Enum):
    """Whose word a file is. A project may come from a stranger, so its files allow nothing."""

    USER = auto()
    PROJECT = auto()
    USER_UNLESS_COMMITTED = auto()


class RuleFile(NamedTuple):
    """A file that may hold rules, and the function that finds them in its text."""

    path: Path
    read: Callable[[str], FoundRules]
    owner: Owner = Owner.USER
