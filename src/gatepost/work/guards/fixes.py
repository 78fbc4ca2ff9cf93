"""What the guards put right by themselves.

No fix touches a command or a path, since those are what the user's own rules in a host match.
"""

import re
from pathlib import Path

from gatepost.config.guards import Guards
from gatepost.git import Git
from gatepost.work.guards.content import SPDX_TAG

TRAILER = "Gatepost-Work"
# Lines that have their meaning only at the very top of a file.
_OPENING = re.compile(
    r"\ufeff?(?:(?:#!(?!\[)|<\?php\s*?(?=\n)|@charset |#.{0,80}coding[:=]).*\n){0,2}"
)


def with_header(path: str, text: str, header: str) -> str | None:
    """Return a file's text with a header near its top, or None where no place is safe."""
    match = _OPENING.match(text)
    assert match  # every part of the pattern is optional
    opening = match[0]
    rest = text.removeprefix(opening)
    is_outside_php = path.endswith(".php") and "<?php" not in opening
    if is_outside_php or re.match(r"#!(?!\[)|@charset", rest):
        return None
    ending = "\r\n" if "\r\n" in text else "\n"
    if not rest.startswith(ending):
        rest = ending + rest  # a blank line follows the header
    return opening + header + ending + rest


def add_trailer(git: Git, message_file: Path, work: str) -> None:
    """Name the work in a commit's message.

    An empty message stays empty, so git still refuses it.
    """
    if git.run("stripspace", "--strip-comments", stdin=message_file.read_bytes()).stdout:
        options = (
            "--in-place",
            "--no-divider",
            "--if-exists=addIfDifferent",
            f"--trailer={TRAILER}: {work}",
        )
        git.run("interpret-trailers", *options, str(message_file.absolute()))


def declared(guards: Guards) -> list[str]:
    """Return a sentence on each fix that is switched on.

    A reviewer would otherwise take a fix for the author's straying from the task.
    """
    trailer = (
        f"The trailer `{TRAILER}` in a commit message is added by Gatepost, not by the author."
    )
    header = (
        f"Gatepost adds the comment `{SPDX_TAG} {guards.spdx}` to a new source file that is "
        "written without one."
    )
    return [sentence for sentence, on in ((trailer, guards.trailer), (header, guards.spdx)) if on]
