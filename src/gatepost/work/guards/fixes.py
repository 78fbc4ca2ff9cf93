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
    """None where there is no safe place for it."""
    opening = match[0] if (match := _OPENING.match(text)) else ""
    rest = text[len(opening) :]
    if (path.endswith(".php") and "<?php" not in opening) or re.match(r"#!(?!\[)|@charset", rest):
        return None
    ending = "\r\n" if "\r\n" in text else "\n"
    return opening + header + ending * (1 if rest.startswith(ending) else 2) + rest


def add_trailer(git: Git, message_file: Path, work: str) -> None:
    """An empty message stays empty, so that git still gives up on it."""
    if git.run("stripspace", "--strip-comments", stdin=message_file.read_bytes()).stdout:
        options = (
            "--in-place",
            "--no-divider",
            "--if-exists=addIfDifferent",
            f"--trailer={TRAILER}: {work}",
        )
        git.run("interpret-trailers", *options, str(message_file.absolute()))


def declared(guards: Guards) -> list[str]:
    """For later reviewers, who would otherwise take a fix for the author's straying from the task."""
    trailer = (
        f"The trailer `{TRAILER}` in a commit message is added by Gatepost, not by the author."
    )
    header = (
        f"Gatepost adds the comment `{SPDX_TAG} {guards.spdx}` to a new source file that is "
        "written without one."
    )
    return [sentence for sentence, on in ((trailer, guards.trailer), (header, guards.spdx)) if on]
