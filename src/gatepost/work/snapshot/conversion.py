"""Telling whether git would store a large file as it is, without having git load the file."""

from collections.abc import Iterable, Mapping, Sequence

from gatepost.git import Git
from gatepost.git.config.attributes import attributes
from gatepost.git.config.commands import is_true
from gatepost.work.snapshot.store import pieces_of

_REWRITING = ("filter", "ident", "working-tree-encoding", "crlf")
_ABSENT = ("unspecified", "unset")


def stored_as_they_are(git: Git, paths: Sequence[str], settings: Mapping[str, str]) -> list[str]:
    """Return the files in which git is sure to convert nothing."""
    setting = settings.get("core.autocrlf", "").lower()
    autocrlf = setting == "input" or is_true(setting)
    return [
        path
        for path, values in attributes(git, paths, "text", "eol", *_REWRITING).items()
        if not _may_be_converted(f"{git.cwd}/{path}", values, autocrlf)
    ]


def _may_be_converted(file: str, values: Mapping[str, str], autocrlf: bool) -> bool:
    if any(values[name] not in _ABSENT for name in _REWRITING):
        return True
    text = values["text"]
    has_eol = values["eol"] not in _ABSENT
    if text == "unset" or (text == "unspecified" and not has_eol and not autocrlf):
        return False
    git_guesses = text == "auto" or (text == "unspecified" and not has_eol)
    with pieces_of(file) as (_, pieces):
        return _may_be_text_with_crlf(pieces, git_guesses)


def _may_be_text_with_crlf(pieces: Iterable[bytes], git_guesses: bool) -> bool:
    """Return whether git may find line endings to convert.

    Where git guesses, a NUL means binary.
    """
    has_return = False
    for piece in pieces:
        if git_guesses and b"\0" in piece:
            return False
        has_return = has_return or b"\r" in piece
    return has_return
