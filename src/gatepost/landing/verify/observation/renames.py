"""Telling a test that was moved or renamed from one that is gone."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator

from gatepost.runners.results import file_of, name_of

# A row of a parametrised test, as pytest and Go name it.
_ROW = re.compile(r"([\w:.]+)(\[.*\]|/\S*)")
_SEPARATOR = re.compile(r"::| > ")
_REPEAT = re.compile(r" #\d+$")
_MOST_COMPARED = 2000  # tests on each side whose source is looked up

Sources = Callable[[str], Iterable[str]]  # from a test's id to the texts that may define it
_Keys = Callable[[str], Iterable[Hashable]]  # two tests that share a key are a pair


def _split(test: str) -> tuple[str, str]:
    """Return a test's name without its row, and the row."""
    name = _REPEAT.sub("", name_of(test))
    row = _ROW.fullmatch(name)
    return (row[1], row[2]) if row else (name, "")


def function_of(test: str) -> tuple[str, str]:
    """Return what all the rows of a parametrised test have in common."""
    return file_of(test), _split(test)[0]


def title_of(test: str) -> str:
    """Return the name that a test has in its source: without file, class, group or row."""
    return _SEPARATOR.split(_split(test)[0])[-1]


def renames(
    gone: Collection[str], new: Collection[str], old_sources: Sources, new_sources: Sources
) -> dict[str, str]:
    """Pair tests that are gone with the new ones that they have become, each at most once."""
    pairs: dict[str, str] = {}

    def pair(old_keys: _Keys, new_keys: _Keys, most: int) -> None:
        taken = set(pairs.values())
        unpaired = sorted(test for test in gone if test not in pairs)[:most]
        if not unpaired:
            return
        by_key = defaultdict(list)
        for test in sorted((test for test in new if test not in taken), reverse=True)[:most]:
            for key in new_keys(test):
                by_key[key].append(test)
        for test in unpaired:
            for key in old_keys(test):
                while by_key[key] and test not in pairs:
                    successor = by_key[key].pop()
                    if successor not in taken:
                        taken.add(successor)
                        pairs[test] = successor

    everything = len(gone) + len(new)
    for keys in (_same_name, _same_title, _same_function):
        pair(keys, keys, everything)
    pair(_same_body(old_sources), _same_body(new_sources), _MOST_COMPARED)
    return pairs


def _same_name(test: str) -> list[Hashable]:
    return [name_of(test)]


def _same_title(test: str) -> list[Hashable]:
    return [(title_of(test), _split(test)[1])]


def _same_function(test: str) -> list[Hashable]:
    """A row that took the place of another is an edit of its test, and its base version is run."""
    return [function_of(test)]


def _same_body(sources: Sources) -> _Keys:
    def keys(test: str) -> list[Hashable]:
        row = _split(test)[1]
        return [(body, row) for text in sources(test) for body in _bodies(title_of(test), text)]

    return keys


def _bodies(title: str, text: str) -> Iterator[str]:
    """Yield each line that defines a title, with what is indented under it, without the title."""
    if not title or title not in text:
        return
    for found in re.finditer(rf"(?<=[ '\"`]){re.escape(title)}(?=[('\"`])", text):
        start = text.rfind("\n", 0, found.start()) + 1
        opening = text[start : found.start()]
        indent = re.escape(opening[: len(opening) - len(opening.lstrip())])
        block = re.compile(rf".*(?:\n(?:{indent}[ \t)].*|[ \t\r]*(?=\n)))*").match(
            text, found.end()
        )
        assert block
        yield "".join(f"{opening}{block[0]}".split())
