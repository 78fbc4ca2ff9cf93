"""Telling from a failed process's output that confinement refused it a write, and what to do about that."""

import re
import shutil

from gatepost.config import POLICY_FILE
from gatepost.confinement.mechanisms import landlock_mounts
from gatepost.core.error import Problem
from gatepost.core.text import edit_command

_EDIT = edit_command(POLICY_FILE)
_IN_GIT = (
    r"\b(?:index|HEAD)\.lock': (?:Read-only file system|Permission denied|Operation not permitted)"
)


def explain(mechanism: str, output: str, search_path: str | None) -> Problem | None:
    if mechanism == "none":
        return None
    if re.search(_IN_GIT, output):
        message = (
            "`git add` and `git commit` do not work under confinement, and are not needed:"
            " leave the changes in the files, and Gatepost commits them."
        )
        return Problem("confined", message, _EDIT)
    if "Read-only file system" in output:
        message = (
            "It tried to write where confinement does not let it. `[workspace] writable` opens "
            "further paths."
        )
        return Problem("confined", message, _EDIT)
    if "Permission denied" in output and mechanism == "landlock" and not landlock_mounts():
        return without_mounts(search_path)
    return None


def without_mounts(search_path: str | None) -> Problem:
    message = (
        "Landlock confines agents and checks here, with no mount namespace. So Codex does not start, and nothing can"
        " make a new file straight in HOME, ~/.cache or a directory above the repository: make it in $TMPDIR, or"
        " beforehand. Bubblewrap has no such limits, where user namespaces are allowed."
        " `[workspace] confine = false` lifts confinement."
    )
    return Problem("confined", message, way_to_bubblewrap(search_path))


def way_to_bubblewrap(search_path: str | None) -> str:
    """One that is installed and not in use says why when it is run."""
    return (
        "bwrap --ro-bind / / true"
        if shutil.which("bwrap", path=search_path)
        else "sudo apt-get install bubblewrap"
    )
