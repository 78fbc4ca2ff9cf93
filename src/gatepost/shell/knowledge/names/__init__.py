"""Lists of names that the models go by. Each word of a list is a regular expression, and most are plain."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache, cached_property
from pathlib import Path


@cache
def _lists(file: str) -> dict[str, str]:
    return tomllib.loads(Path(__file__).with_name(f"{file}.toml").read_text("utf-8"))


class Names:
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
        """The first that occurs anywhere in the text. Empty if none does."""
        return found[0] if (found := self.pattern.search(text)) else ""


INSPECTING = Names("tasks.inspecting")
MAKEFILES = Names("tasks.makefiles")
