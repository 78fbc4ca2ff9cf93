"""Copying a repository's refs into a new git directory, as the files that gitrepository-layout(5) describes."""

import os
from pathlib import Path

from gatepost.git import Git


def write_refs(git: Git, directory: Path, head: str) -> None:
    """Copy the branches and tags, and detach HEAD at the revision `head`."""
    listing = (
        "--format=%(objectname) %(refname) %(symref)",
        "refs/heads",
        "refs/remotes",
        "refs/tags",
        "refs/notes",
    )
    packed = []
    for line in git.run("for-each-ref", *listing).stdout.splitlines():
        commit, name, target = line.split(b" ")
        if target:
            file = directory / os.fsdecode(name)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(b"ref: %s\n" % target)
        else:
            packed.append(b"%s %s\n" % (commit, name))
    (directory / "packed-refs").write_bytes(b"".join(packed))
    (directory / "HEAD").write_text(f"{git.resolve(head)}\n")
