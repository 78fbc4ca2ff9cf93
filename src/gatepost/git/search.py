"""Searching a commit's files."""

import os
from collections.abc import Iterable

from gatepost.git import Git
from gatepost.git.blobs import LARGE
from gatepost.git.changes import excluding
from gatepost.git.entries import file_sizes


def holds_text(git: Git, commit: str, text: str) -> bool:
    """Return whether a file has the text as whole words. Large files are not searched."""
    large = [path for path, size in file_sizes(git, commit).items() if size > LARGE]
    search = ("grep", "--quiet", "--fixed-strings", "--word-regexp", "--no-recurse-submodules")
    # The text may be a secret, and other users can read a command line.
    done = git.attempt(*search, "-f", "-", commit, *excluding(large), stdin=text.encode())
    return done.code == 0


def files_with_words(git: Git, commit: str, words: Iterable[str]) -> set[str]:
    """Return the paths of the text files that have any of the words."""
    search = ("grep", "-lzI", "--fixed-strings", "--word-regexp", "--no-recurse-submodules")
    patterns = os.fsencode("\n".join(words))
    done = git.attempt(*search, "--no-color", "--full-name", "-f", "-", commit, stdin=patterns)
    return {field.removeprefix(f"{commit}:") for field in done.fields}
