"""Searching a commit's files."""

from gatepost.git import Git
from gatepost.git.blobs import LARGE
from gatepost.git.changes import excluding


def holds_text(git: Git, commit: str, text: str) -> bool:
    """Whether a file has the text as whole words. Large files, which git would load, are not searched."""
    entries = (
        entry.partition("\t")
        for entry in git.fields("ls-tree", "-r", "-z", "--long", "--full-tree", commit)
    )
    sizes = {path: details.split()[-1] for details, _, path in entries}
    large = [path for path, size in sizes.items() if size.isdigit() and int(size) > LARGE]
    # The text may be a secret, and other users can read a command line.
    search = (
        "grep",
        "--quiet",
        "--fixed-strings",
        "--word-regexp",
        "--no-recurse-submodules",
        "-f",
        "-",
    )
    return not git.attempt(*search, commit, *excluding(large), stdin=text.encode()).code
