"""Telling whether git would store a large file as it is, without having git load the file to find out."""

from collections.abc import Iterable, Mapping, Sequence

from gatepost.git import Git
from gatepost.work.snapshot.store import nul_separated, pieces_of

_REWRITING = ("filter", "ident", "working-tree-encoding", "crlf")
_ABSENT = ("unspecified", "unset")
_FALSE = ("false", "no", "off", "0", "")


def attributes(git: Git, paths: Sequence[str], *names: str) -> dict[str, dict[str, str]]:
    """Returns each path's value for each of these attributes."""
    found: dict[str, dict[str, str]] = {path: {} for path in paths}
    if paths:
        fields = git.run(
            "check-attr", "-z", "--stdin", *names, stdin=nul_separated(paths)
        ).text.split("\0")
        for path, name, value in zip(fields[:-1:3], fields[1::3], fields[2::3], strict=True):
            found[path][name] = value
    return found


def is_on(settings: Mapping[str, str], name: str, *, default: bool) -> bool:
    return settings[name].lower() not in _FALSE if name in settings else default


def stored_as_they_are(git: Git, paths: Sequence[str], settings: Mapping[str, str]) -> list[str]:
    """Returns the files in which git is sure to convert nothing."""
    autocrlf = is_on(settings, "core.autocrlf", default=False)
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
    """Where git guesses, a NUL makes a file binary."""
    has_return = False
    for piece in pieces:
        if git_guesses and b"\0" in piece:
            return False
        has_return = has_return or b"\r" in piece
    return has_return
