"""A script as lists of words. A guess is enough here, so a landing does not wait for the bash parser to load."""

import re
import shlex
from collections.abc import Iterator

from gatepost.landing.verify.diff_analysis.knowledge import known

_SEPARATORS = ";&|()`"
_LONGEST_LINE = (
    20_000  # that shlex is given, since its time grows with the square of a word's length
)


def commands(script: str) -> Iterator[list[str]]:
    """Each simple command, from its program on."""
    script = re.sub(
        r"\$\((?:dirname|pwd|git rev-parse)[^()]*\)", "$DIR", script.replace("\\\n", " ")
    )
    for line in script.splitlines():
        words: list[str] = []
        for token in [*_tokens(line), ";"]:
            if token.strip(_SEPARATORS):
                words.append(token)
                continue
            if command := _unwrapped(words):
                yield command
            words = []
        for inner in re.findall(r"\$\(([^()]+)\)", line):
            yield from commands(inner)


def _tokens(line: str) -> list[str]:
    if line.lstrip().startswith("#"):
        return []
    if len(line) > _LONGEST_LINE:
        return _rough_tokens(line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=_SEPARATORS)
    lexer.whitespace_split = True
    lexer.commenters = ""
    try:
        return list(lexer)
    except ValueError:  # a quotation that runs over several lines
        return _rough_tokens(line)


def _rough_tokens(line: str) -> list[str]:
    return re.findall(rf"[{_SEPARATORS}]|[^\s{_SEPARATORS}'\"]+", line)


def _unwrapped(words: list[str]) -> list[str]:
    programs = known().programs
    for index, word in enumerate(words):
        value = index and words[index - 1] in programs["valued"]
        if not (
            value
            or word in programs["prefixes"]
            or re.match(r"-|\w+=|[\d.]*\d[smh]?$|\d?[<>]", word)
        ):
            return words[index:]
    return []
