"""What git's rules say of paths: their attributes, and whether they are ignored."""

import os
from collections.abc import Iterable, Sequence

from gatepost.git import Git


def attributes(git: Git, paths: Sequence[str], *names: str) -> dict[str, dict[str, str]]:
    """Return each path's value for each of these attributes."""
    found: dict[str, dict[str, str]] = {path: {} for path in paths}
    if not paths:
        return found
    output = git.run("check-attr", "-z", "--stdin", *names, stdin=nul_separated(paths))
    fields = output.text.split("\0")
    for path, name, value in zip(fields[:-1:3], fields[1::3], fields[2::3], strict=True):
        found[path][name] = value
    return found


def ignored(git: Git, paths: Iterable[str], *options: str) -> set[str]:
    """Return the paths that git's rules ignore, whether or not they are tracked."""
    # Without `./`, a leading colon would be read as pathspec magic.
    names = nul_separated(f"./{path}" for path in paths)
    found = git.attempt(*options, "check-ignore", "--no-index", "-z", "--stdin", stdin=names)
    return {path.removeprefix("./") for path in found.text.split("\0")[:-1]}


def nul_separated(words: Iterable[str]) -> bytes:
    """Return the input of a command that was given `-z --stdin`."""
    return os.fsencode("".join(f"{word}\0" for word in words))
