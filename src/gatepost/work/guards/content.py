"""The guards on what a change adds to files. What was already there, or has only moved, is not held against it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gatepost.checkouts.private_values import private_values
from gatepost.config.guards import Guards
from gatepost.config.patterns import matching
from gatepost.core.error import ErrorCode, Problem
from gatepost.core.text import edit_command, listed, printable
from gatepost.git import Git
from gatepost.git.blobs import chunks, is_large
from gatepost.git.changes import Change, Version
from gatepost.project.clone import Clone
from gatepost.project.secret_scan import Scanner
from gatepost.work.guards.known import comment_form

SPDX_TAG = "SPDX-License-Identifier:"
_HEADER_LINES = 30
_LONGEST_COMMENT = 500


class _Debt(NamedTuple):
    comment: str  # the same wherever it is moved to
    path: str
    line: int
    marker: str


def texts(git: Git, blobs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """By path, without the files that are binary or too large."""
    with git.objects:
        for path, id in blobs:
            if not is_large(git, id) and b"\0" not in (data := b"".join(chunks(git, id)))[:8000]:
                yield path, data.decode("utf-8-sig", "replace")


def content_problem(
    clone: Clone, changes: Sequence[Change], *, finished: bool = True
) -> Problem | None:
    """Before a commit is finished, one of the repository's hooks may still add a header."""
    guards = clone.policy.guards
    git = clone.git
    return (
        (_secret_problem(clone, changes) if guards.secrets else None)
        or (_debt_problem(guards, git, changes) if guards.debt else None)
        or (_header_problem(guards, git, changes) if guards.spdx and finished else None)
    )


def _files(versions: Iterable[Version | None]) -> list[tuple[str, str]]:
    return list(
        dict.fromkeys(
            (version.path, version.id) for version in versions if version and version.is_file
        )
    )


def _secret_problem(clone: Clone, changes: Sequence[Change]) -> Problem | None:
    target = clone.target_ref(clone.policy.land.remote)
    scanner = Scanner(clone, clone.policy.guards.exempt.secrets, private_values(clone), target)
    leaks = scanner.added_by(changes)
    if not leaks:
        return None
    places = listed(_place(leak.path, leak.line, leak.kind) for leak in leaks)
    message = (
        f"The commit would add a credential: {places}. Take it out, and read it from the "
        "environment. If it is not a real one, the person can list the file under `secrets` in [guards.exempt]."
    )
    return Problem(ErrorCode.SECRET, message, edit_command(leaks[0].path))


def _debt_problem(guards: Guards, git: Git, changes: Sequence[Change]) -> Problem | None:
    debts = list(_debts(guards, git, _files(change.after for change in changes)))
    if debts:
        old = {
            debt.comment
            for debt in _debts(guards, git, _files(change.before for change in changes))
        }
        exempt = set(matching(guards.exempt.debt, {debt.path for debt in debts}))
        debts = [debt for debt in debts if debt.comment not in old and debt.path not in exempt]
    if not debts:
        return None
    places = listed(_place(debt.path, debt.line, debt.marker) for debt in debts)
    message = (
        f"The commit would add a debt marker with no reference to a tracker: {places}. "
        f"Do what it says, or name an existing issue on its line (matching `{guards.tracker}`)."
    )
    return Problem("debt-marker", message, edit_command(debts[0].path))


def _header_problem(guards: Guards, git: Git, changes: Sequence[Change]) -> Problem | None:
    new = _files(
        change.after for change in changes if not (change.before and change.before.is_file)
    )
    bare = [path for path, text in texts(git, new) if header_for(guards, path, text)]
    if not bare:
        return None
    message = (
        f"New source files start with the comment `{SPDX_TAG} {guards.spdx}`. It is missing from "
    )
    return Problem(
        "spdx-header", f"{message}{listed(map(printable, bare))}.", edit_command(bare[0])
    )


def _place(path: str, line: int, kind: str) -> str:
    return f"{printable(path)}:{line} ({kind})"


def licence_of(text: str) -> str | None:
    header = "\n".join(text.split("\n", _HEADER_LINES)[:_HEADER_LINES])
    match = re.search(rf"{SPDX_TAG}[ \t]*([\w(][\w.+():\- ]*)", header)
    return match[1].rstrip("- ") if match else None


def header_for(guards: Guards, path: str, text: str) -> str | None:
    """The line that a new file lacks, if it lacks one."""
    form = comment_form(path) if guards.spdx and text.strip() else None
    if form is None or licence_of(text) or matching(guards.exempt.spdx, [path]):
        return None
    return form.format(f"{SPDX_TAG} {guards.spdx}")


def debt_comments(guards: Guards, path: str, text: str) -> Iterator[tuple[int, str, str]]:
    """The line number, the marker and the comment, wherever a comment opens with a marker."""
    if form := comment_form(path):
        leader = re.escape(form.split()[0])
        opening = re.compile(
            rf"(?:{leader}|/\*|^\s*\*)[ \t!@]{{0,8}}({'|'.join(map(re.escape, guards.markers))})\b"
        )
        for number, line in enumerate(text.split("\n"), 1):
            if match := opening.search(line):
                yield number, match[1], line[match.start(1) :][:_LONGEST_COMMENT].strip()


def _debts(guards: Guards, git: Git, files: Iterable[tuple[str, str]]) -> Iterator[_Debt]:
    for path, text in texts(git, files):
        for line, marker, comment in debt_comments(guards, path, text):
            if not re.search(guards.tracker, comment):
                yield _Debt(comment, path, line, marker)
