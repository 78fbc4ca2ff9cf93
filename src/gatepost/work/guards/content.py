"""The guards on what a change adds to files.

What was already there, or has only moved, is not held against the change.
"""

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
    """A comment that opens with a marker such as TODO, and names no issue."""

    comment: str  # the same wherever it is moved to
    path: str
    line: int
    marker: str


def texts(git: Git, blobs: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each file, given by path and id, but for binary or large ones.

    The guard on secrets does not use this: it reads every file, whatever its size.
    """
    with git.objects:
        for path, id in blobs:
            if is_large(git, id):
                continue
            data = b"".join(chunks(git, id))
            if b"\0" not in data[:8000]:  # git's own test for text
                yield path, data.decode("utf-8-sig", "replace")


def content_problem(
    clone: Clone, changes: Sequence[Change], *, finished: bool = True
) -> Problem | None:
    """Return the first objection to what some changes add.

    Headers are checked only in a `finished` commit, since one of the repository's hooks may add
    them.
    """
    guards = clone.policy.guards
    problem = None
    if guards.secrets:
        problem = _secret_problem(clone, changes)
    if guards.debt and not problem:
        problem = _debt_problem(guards, clone.git, changes)
    if guards.spdx and finished and not problem:
        problem = _header_problem(guards, clone.git, changes)
    return problem


def _files(versions: Iterable[Version | None]) -> list[tuple[str, str]]:
    """Return the path and the id of each regular file, once."""
    files = [(version.path, version.id) for version in versions if version and version.is_file]
    return list(dict.fromkeys(files))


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
    if not debts:
        return None
    old_files = _files(change.before for change in changes)
    old_comments = {debt.comment for debt in _debts(guards, git, old_files)}
    exempt = set(matching(guards.exempt.debt, {debt.path for debt in debts}))
    added = [debt for debt in debts if debt.comment not in old_comments and debt.path not in exempt]
    if not added:
        return None
    places = listed(_place(debt.path, debt.line, debt.marker) for debt in added)
    message = (
        f"The commit would add a debt marker with no reference to a tracker: {places}. "
        f"Do what it says, or name an existing issue on its line (matching `{guards.tracker}`)."
    )
    return Problem("debt-marker", message, edit_command(added[0].path))


def _header_problem(guards: Guards, git: Git, changes: Sequence[Change]) -> Problem | None:
    new = [change.after for change in changes if not (change.before and change.before.is_file)]
    bare = [path for path, text in texts(git, _files(new)) if header_for(guards, path, text)]
    if not bare:
        return None
    message = (
        f"New source files start with the comment `{SPDX_TAG} {guards.spdx}`. "
        f"It is missing from {listed(map(printable, bare))}."
    )
    return Problem("spdx-header", message, edit_command(bare[0]))


def _place(path: str, line: int, kind: str) -> str:
    return f"{printable(path)}:{line} ({kind})"


def licence_of(text: str) -> str | None:
    """Return the licence that a file's SPDX header names, if it has one."""
    header = "\n".join(text.split("\n", _HEADER_LINES)[:_HEADER_LINES])
    match = re.search(rf"{SPDX_TAG}[ \t]*([\w(][\w.+():\- ]*)", header)
    return match[1].rstrip("- ") if match else None


def header_for(guards: Guards, path: str, text: str) -> str | None:
    """Return the SPDX line that a new file lacks, if it lacks one."""
    if not guards.spdx or not text.strip():
        return None
    form = comment_form(path)
    if form is None or licence_of(text) or matching(guards.exempt.spdx, [path]):
        return None
    return form.format(f"{SPDX_TAG} {guards.spdx}")


def debt_comments(guards: Guards, path: str, text: str) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, the marker and the comment, wherever a comment opens with a marker."""
    form = comment_form(path)
    if form is None:
        return
    leader = re.escape(form.split()[0])
    markers = "|".join(map(re.escape, guards.markers))
    opening = re.compile(rf"(?:{leader}|/\*|^\s*\*)[ \t!@]{{0,8}}({markers})\b")
    for number, line in enumerate(text.split("\n"), 1):
        match = opening.search(line)
        if match:
            yield number, match[1], line[match.start(1) :][:_LONGEST_COMMENT].strip()


def _debts(guards: Guards, git: Git, files: Iterable[tuple[str, str]]) -> Iterator[_Debt]:
    for path, text in texts(git, files):
        for line, marker, comment in debt_comments(guards, path, text):
            if not re.search(guards.tracker, comment):
                yield _Debt(comment, path, line, marker)
