"""Lists of names that the models go by.

Each word of a list is a regular expression, and most are plain.
"""

import re
from collections.abc import Iterable
from functools import cache, cached_property

from gatepost.core.data import load_data

_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def words_in(name: str) -> list[str]:
    """Return the words of a name such as `db:reset` or `flywayClean`, in lower case."""
    return [word.lower() for word in _WORDS.findall(name[:200])]


@cache
def _lists(file: str) -> dict[str, str]:
    return load_data(f"shell/knowledge/names/{file}.toml", dict[str, str])


class Names:
    """One list of names, from a TOML file in this folder."""

    def __init__(self, name: str, flags: int = 0) -> None:
        """`git.abbreviated` is the key `abbreviated` in git.toml."""
        file, key = name.split(".")
        self.words = _lists(file)[key].split()
        self.expression = f"(?:{'|'.join(self.words)})"
        self._flags = flags

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        return re.compile(self.expression, self._flags)

    def __contains__(self, text: str) -> bool:
        return self.pattern.fullmatch(text) is not None

    def among(self, texts: Iterable[str]) -> bool:
        return any(map(self.pattern.fullmatch, texts))

    def starts(self, text: str) -> bool:
        return self.pattern.match(text) is not None

    def found_in(self, text: str) -> str:
        """Return the first name that occurs anywhere in the text, or "" if none does."""
        found = self.pattern.search(text)
        return found[0] if found else ""


INSPECTING = Names("tasks.inspecting")
MAKEFILES = Names("tasks.makefiles")
