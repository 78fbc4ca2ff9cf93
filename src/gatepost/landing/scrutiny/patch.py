"""Reading what a candidate changes, as a whole and commit by commit."""

import codecs
import os
from collections import Counter
from collections.abc import Iterator

from msgspec import Struct

from gatepost import secrets
from gatepost.core.text import printable
from gatepost.git import PLAIN_DIFF, Git

# --text, because an attribute in the caller's checkout could otherwise hide any file as binary.
_PATCH = (*PLAIN_DIFF, "--patch", "--text", "-M", "--ignore-submodules=none", "--submodule=short", "--dst-prefix=b/")
_HEADER = b"\ndiff --git "
_GITLINK = "160000"


class Change(Struct, frozen=True):
    old: str  # empty for an added file
    new: str  # empty for a deleted one
    gitlink: bool
    patch: bytes

    @property
    def path(self) -> str:
        return self.new or self.old

    @property
    def binary(self) -> bool:
        return b"\0" in self.patch

    def lines(self, sign: bytes) -> list[str]:
        return [] if self.binary else _lines(self.patch, sign)


class Secret(Struct, frozen=True):
    kind: str
    commit: str
    path: str  # empty when it is in the commit's message


def changes(git: Git, base: str, commit: str) -> list[Change]:
    output = git.run("diff-tree", "-r", "--raw", "-z", *_PATCH, base, commit).stdout
    listing, _, patch = output.partition(b"\0\0")
    fields = iter(os.fsdecode(listing).split("\0") if listing else ())
    sections = iter(_sections(patch))
    found = []
    for record in fields:
        _, mode, _, _, status = record.split()
        old = next(fields)
        new = next(fields) if status[0] == "R" else old
        # Git shows a change of type as a deletion and an addition.
        text = next(sections) + (next(sections) if status == "T" else b"")
        found.append(Change("" if status == "A" else old, "" if status == "D" else new, mode == _GITLINK, text))
    return found


def added_secrets(git: Git, base: str, commit: str) -> list[Secret]:
    mark = os.urandom(16).hex()
    shape = (f"--format={mark}%H %P%n%B{mark}", "--encoding=UTF-8", "--no-show-signature", "--no-relative", "-U0")
    log = git.run("log", *shape, *_PATCH, "--root", "--diff-merges=separate", f"{base}..{commit}", "--").stdout
    parts = log.split(mark.encode())[1:]
    found: list[Secret] = []
    sightings: Counter[tuple[Secret, str]] = Counter()
    for header, patch in zip(parts[::2], parts[1::2], strict=True):
        names, _, message = header.decode(errors="replace").partition("\n")
        name, *parents = names.split()
        found += [Secret(kind, name, "") for kind, _ in secrets.find(message)]
        for secret, line in sorted(set(_sightings(name, patch)), key=lambda it: it[0].path):
            # A merge is shown once for each parent, and adds only what none of them had.
            sightings[secret, line] += 1
            if sightings[secret, line] >= len(parents):
                found.append(secret)
    return list(dict.fromkeys(found))


def _sightings(commit: str, patch: bytes) -> Iterator[tuple[Secret, str]]:
    # Without its NULs, ASCII that was saved as UTF-16 reads as ASCII.
    for section in _sections(patch.replace(b"\0", b"")):
        added = "\n".join(_lines(section, b"+")) + "\n"
        if found := list(_lines_with_secrets(added)):
            path, removed = _new_path(section), {it.strip() for it in _lines(section, b"-")}
            yield from ((Secret(kind, commit, path), line) for kind, line in found if line not in removed)


def _lines_with_secrets(text: str) -> Iterator[tuple[str, str]]:
    """The kind of each secret, and its line. A line is cut out once, however many it holds."""
    line, end = "", -1
    for kind, offset in secrets.find(text):
        if offset > end:
            end = text.index("\n", offset)
            line = text[text.rfind("\n", 0, offset) + 1 : end].strip()
        yield kind, line


def _sections(patch: bytes) -> list[bytes]:
    parts = (b"\n" + patch.removesuffix(b"\n")).split(_HEADER)[1:]
    return [_HEADER[1:] + part + b"\n" for part in parts]


def _lines(section: bytes, sign: bytes) -> list[str]:
    hunks = section.partition(b"\n@@")[2]
    return [line[1:].decode(errors="replace") for line in hunks.split(b"\n") if line.startswith(sign)]


def _new_path(section: bytes) -> str:
    name = section.partition(b"\n+++ ")[2].partition(b"\n")[0].removesuffix(b"\t")
    if name.startswith(b'"'):
        name = codecs.decode(name[1:-1], "unicode_escape").encode("latin-1")
    return printable(os.fsdecode(name[2:]))
