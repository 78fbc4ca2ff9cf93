"""The person's ignored files, such as `.env`, that `.worktreeinclude` gives to Gatepost's checkouts."""

import os
import re
import shutil
from pathlib import Path

from gatepost.project.clone import Clone

INCLUDE_FILE = ".worktreeinclude"


def copy_included(clone: Clone, destination: Path) -> tuple[str, ...]:
    """Copy the user's ignored files that .worktreeinclude names.

    Returns the values in them, to be redacted.
    """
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
    """Return the files to copy, relative to the person's checkout."""
    options = [f"--exclude={pattern}" for pattern in _patterns(clone)]
    if not options:
        return []
    named = clone.git.run("ls-files", "-z", "--others", "--ignored", *options)
    ignored = clone.git.attempt("check-ignore", "-z", "--stdin", stdin=named.stdout).fields
    return [path for path in ignored if (clone.root / path).is_file()]


def _patterns(clone: Clone) -> list[str]:
    """Return the target's list, or else the user's untracked one. A branch may not choose."""
    listing = clone.git.blob(clone.target_ref(clone.policy.land.remote), INCLUDE_FILE)
    own = clone.root / INCLUDE_FILE
    untracked = ("ls-files", "-z", "--others", "--", INCLUDE_FILE)
    if listing is None and own.is_file() and clone.git.fields(*untracked):
        listing = own.read_bytes()
    text = (listing or b"").decode("utf-8-sig", errors="surrogateescape")
    lines = [line.rstrip() for line in text.split("\n")]
    return [line for line in lines if line and not line.startswith("#")]
