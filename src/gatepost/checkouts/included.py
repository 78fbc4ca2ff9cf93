"""The person's ignored files, such as `.env`, that `.worktreeinclude` gives to Gatepost's checkouts."""

import codecs
import os
import re
import shutil
from pathlib import Path

from gatepost.project.clone import Clone

INCLUDE_FILE = ".worktreeinclude"


def copy_included(clone: Clone, destination: Path) -> tuple[str, ...]:
    """Copy the user's ignored files that .worktreeinclude names. Returns the values in them, to be redacted."""
    values: list[str] = []
    for path in included_paths(clone):
        copy = destination / path
        # The candidate may have put its own file there, or a link that leads out of the checkout.
        if os.path.lexists(copy) or not copy.resolve().is_relative_to(destination.resolve()):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(clone.root / path, copy)
        if copy.stat().st_size < 16384:
            lines = copy.read_text("utf-8-sig", errors="replace").splitlines()
            values += (re.split(r"=|: ", line, maxsplit=1)[-1].strip(" \t\"',") for line in lines)
    return tuple(value for value in values if len(value) >= 6)


def included_paths(clone: Clone) -> list[str]:
    """The files to copy, relative to the person's checkout."""
    # A branch may not choose which of the user's files it gets: the list is the target's, or the user's own.
    listing = clone.git.blob(clone.target_ref(clone.policy.land.remote), INCLUDE_FILE)
    is_own = listing is None and (clone.root / INCLUDE_FILE).is_file()
    if is_own and clone.git.fields("ls-files", "-z", "--others", "--", INCLUDE_FILE):
        listing = (clone.root / INCLUDE_FILE).read_bytes()
    lines = (listing or b"").removeprefix(codecs.BOM_UTF8).splitlines()
    patterns = [
        os.fsdecode(line.rstrip()) for line in lines if line.strip() and not line.startswith(b"#")
    ]
    if not patterns:
        return []
    named = clone.git.run(
        "ls-files", "-z", "--others", "--ignored", *(f"--exclude={line}" for line in patterns)
    )
    ignored = clone.git.attempt("check-ignore", "-z", "--stdin", stdin=named.stdout).text.split(
        "\0"
    )[:-1]
    return [path for path in ignored if (clone.root / path).is_file()]
