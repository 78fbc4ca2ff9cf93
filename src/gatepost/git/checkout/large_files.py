"""Checking out files that are too large for git to hold in memory.

Git streams a file to the disk unless it has to look at the content first, as it does under
`text=auto`. It reads a file again, whole, if the file is as new as the index.
"""

import codecs
import os
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gatepost.git import Git
from gatepost.git.config.commands import is_true

_HUGE = 100 * 1024 * 1024  # bytes; reading this much again costs about as much as the wait
_CLOCK_LAG = 0.02  # seconds by which a file system's clock may be behind ours


def streaming(git: Git, settings: Mapping[str, str], folder: Path) -> Git:
    """Return a git that writes the same files, and streams those under `text=auto` too.

    Use it only to check files out: it would normalise the line endings of a file that it stored.

    Unless the config asks for CRLF, a file with no `eol` attribute keeps its line endings. The
    attribute `eol=lf` says the same, and spares git the look. It goes in a file in
    `folder` that takes the place of the user's global attributes, so any other `eol` wins.
    """
    if is_true(settings.get("core.autocrlf")) or settings.get("core.eol", "").lower() == "crlf":
        return git
    attributes = folder / "gatepost-attributes"
    attributes.write_bytes(b"* eol=lf\n" + _global_attributes(git, settings))
    return git.using(f"core.attributesFile={attributes}")


def _global_attributes(git: Git, settings: Mapping[str, str]) -> bytes:
    if "core.attributesfile" in settings:
        file = git.text("config", "--type=path", "core.attributesFile")
    else:
        config_home = git.env.get("XDG_CONFIG_HOME") or f"{git.env.get('HOME', '')}/.config"
        file = f"{config_home}/git/attributes"
    try:
        return (git.cwd / file).read_bytes().removeprefix(codecs.BOM_UTF8)
    except OSError:  # git, too, goes on without it
        return b""


def settle_index(git: Git, index: Path) -> None:
    """Make the index newer than a huge file that was just checked out, so that git trusts it.

    Git compares times in whole seconds, so this waits for the next. Call it only where nobody else
    can be editing the checkout.
    """
    written = int(index.stat().st_mtime)
    if any(_is_huge_since(git.cwd / path, written) for path in git.fields("ls-files", "-z")):
        time.sleep(min(1, max(0, written + 1 - time.time())) + _CLOCK_LAG)
        os.utime(index)


def _is_huge_since(file: Path, second: int) -> bool:
    with suppress(OSError):
        status = file.lstat()
        return status.st_size > _HUGE and status.st_mtime >= second
    return False
