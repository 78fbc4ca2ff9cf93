"""The guards on what a change adds to files. What was already there, or has only moved, is not held against it."""

import codecs
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from gatepost import secrets
from gatepost.config.guards import Guards
from gatepost.config.patterns import matching
from gatepost.core.error import Problem
from gatepost.core.text import edit_command, listed, printable
from gatepost.git import Git
from gatepost.work.guards.known import comment_form
from gatepost.work.snapshot.store import contents, sizes

LARGEST_FILE = 16 * 1024 * 1024
SPDX_TAG = "SPDX-License-Identifier:"
_HEADER_LINES = 30
_LONGEST_COMMENT = 500


class Changed(NamedTuple):
    path: str
    before: str | None  # blobs
    after: str | None


class Mark(NamedTuple):
    key: str  # the same wherever the thing is moved to
    path: str
    line: int
    kind: str

    def __str__(self) -> str:
        return f"{printable(self.path)}:{self.line} ({self.kind})"


def changed_files(git: Git, *comparison: str) -> list[Changed]:
    """`comparison` is a git command that prints raw differences."""
    verb, *operands = comparison
    fields = iter(git.fields(verb, "-r", "-z", "--raw", "--no-abbrev", "--find-renames", *operands))
    files = []
    for record in fields:
        old_mode, new_mode, old, new, status = record[1:].split()
        paths = [next(fields) for _ in range(2 if status[0] == "R" else 1)]
        files.append(Changed(paths[-1], old if old_mode[:2] == "10" else None, new if new_mode[:2] == "10" else None))
    return files


def texts(git: Git, blobs: Iterable[tuple[str, str | None]]) -> Iterator[tuple[str, str]]:
    """By path, without the files that are binary or too large."""
    given = [(path, id) for path, id in blobs if id]
    size = sizes(git, (id for _, id in given))
    wanted = [(path, id) for path, id in given if size.get(id, 0) <= LARGEST_FILE]
    for (path, _), data in zip(wanted, contents(git, [id for _, id in wanted]), strict=True):
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            yield path, data.decode("utf-16", "replace")
        elif b"\0" not in data[:8000]:
            yield path, data.decode("utf-8-sig", "replace")


def content_problem(guards: Guards, git: Git, files: Sequence[Changed], *, finished: bool = True) -> Problem | None:
    """Before a commit is finished, one of the repository's hooks may still add a header."""
    if not (guards.secrets or guards.debt or guards.spdx):
        return None
    new = {it.path for it in files if it.before is None}
    leaks: list[Mark] = []
    debts: list[Mark] = []
    bare = []
    for path, text in texts(git, dict.fromkeys((it.path, it.after) for it in files)):
        leaks += _leaks(guards, path, text)
        debts += _debts(guards, path, text)
        if finished and path in new and header_for(guards, path, text):
            bare.append(path)
    if leaks or debts:
        earlier = texts(git, ((it.path, it.before) for it in files))
        old = {mark.key for it in earlier for mark in (*_leaks(guards, *it), *_debts(guards, *it))}
        leaks = _added(leaks, old, guards.exempt.secrets)
        debts = _added(debts, old, guards.exempt.debt)
    if leaks:
        message = (
            f"The commit would add a credential: {listed(map(str, leaks))}. Take it out, and read it from the "
            "environment. If it is not a real one, the person can list the file under `secrets` in [guards.exempt]."
        )
        return Problem("secret", message, edit_command(leaks[0].path))
    if debts:
        message = (
            f"The commit would add a debt marker with no reference to a tracker: {listed(map(str, debts))}. "
            f"Do what it says, or name an existing issue on its line (matching `{guards.tracker}`)."
        )
        return Problem("debt-marker", message, edit_command(debts[0].path))
    if bare:
        message = f"New source files start with the comment `{SPDX_TAG} {guards.spdx}`. It is missing from "
        return Problem("spdx-header", f"{message}{listed(map(printable, bare))}.", edit_command(bare[0]))
    return None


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
        opening = re.compile(rf"(?:{leader}|/\*|^\s*\*)[ \t!@]{{0,8}}({'|'.join(map(re.escape, guards.markers))})\b")
        for number, line in enumerate(text.split("\n"), 1):
            if match := opening.search(line):
                yield number, match[1], line[match.start(1) :][:_LONGEST_COMMENT].strip()


def _added(marks: list[Mark], old: set[str], exempt: Sequence[str]) -> list[Mark]:
    passed_over = set(matching(exempt, {it.path for it in marks}))
    return [it for it in marks if it.key not in old and it.path not in passed_over]


def _leaks(guards: Guards, path: str, text: str) -> Iterator[Mark]:
    line, counted = 1, 0
    for kind, match in secrets.matches(text) if guards.secrets else ():
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        yield Mark("".join(match[0].split()), path, line, kind)


def _debts(guards: Guards, path: str, text: str) -> Iterator[Mark]:
    for line, marker, comment in debt_comments(guards, path, text) if guards.debt else ():
        if not re.search(guards.tracker, comment):
            yield Mark(comment, path, line, marker)
