"""Which files differ between two trees. This is the one reader of git's `--raw` output."""

import os
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from gatepost.git import Git
from gatepost.git.blobs import is_large

RAW = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")
EXACT_RENAMES = "--find-renames=100%"  # git finds these by their ids, and reads no file
_ABSENT = "000000"
GITLINK = "160000"


class Version(Struct, frozen=True):
    """One side of a change."""

    path: str
    mode: str
    id: str

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("10")

    @property
    def is_gitlink(self) -> bool:
        return self.mode == GITLINK


class Change(Struct, frozen=True):
    before: Version | None  # None for an added file
    after: Version | None  # None for a deleted one

    @property
    def versions(self) -> list[Version]:
        return [version for version in (self.before, self.after) if version]

    @property
    def path(self) -> str:
        return self.versions[-1].path

    @property
    def blobs(self) -> list[str]:
        return [version.id for version in self.versions if not version.is_gitlink]


def changed_files(git: Git, verb: str, *operands: str) -> list[Change]:
    """List what a comparing command such as `diff-tree A B` finds, with renames.

    Where a large file comes or goes, only unedited files are seen as renamed: git would load it to find the others.
    """
    exact = parse(git.fields(verb, *RAW, EXACT_RENAMES, *operands))
    added = [change for change in exact if not change.before]
    deleted = [change for change in exact if not change.after]
    if not added or not deleted:
        return exact
    with git.objects:
        if any(is_large(git, blob) for change in (*added, *deleted) for blob in change.blobs):
            return exact
    return parse(git.fields(verb, *RAW, "--find-renames", *operands))


def own_changes(git: Git, commit: str, sources: Sequence[str]) -> list[Change]:
    """List the files that a commit takes whole from no source, each with its version in every source that has one."""
    comparisons = [[source, commit] for source in dict.fromkeys(sources)] or [
        ["--root", "--no-commit-id", commit]
    ]
    sides = [changed_files(git, "diff-tree", *operands) for operands in comparisons]
    own = set.intersection(*({change.path for change in side} for side in sides))
    changes = [change for side in sides for change in side if change.path in own]
    known = {change.path for change in changes if change.before}
    return list(
        dict.fromkeys(change for change in changes if change.before or change.path not in known)
    )


def compare_each(git: Git, pairs: Iterable[tuple[str, str]]) -> list[list[Change]]:
    """List the changes from the first commit of each pair to the second, without renames. One process does them all."""
    request = "".join(f"{new} {old}\n" for old, new in pairs)
    if not request:
        return []
    output = git.run(
        "diff-tree", "--stdin", "--always", "--no-renames", *RAW, stdin=request.encode()
    ).stdout
    fields = iter(os.fsdecode(output).split("\0")[:-1])
    comparisons: list[list[Change]] = []
    for field in fields:
        if field.startswith(":"):
            comparisons[-1].append(_change(field, fields))
        else:  # a commit's id, which opens its comparison
            comparisons.append([])
    return comparisons


def excluding(paths: Iterable[str]) -> list[str]:
    """Return the last arguments of a command that is to look at everything but these paths."""
    excluded = [f":(top,literal,exclude){path}" for path in paths]
    return ["--", ":(top)", *excluded] if excluded else ["--"]


def parse(raw: Iterable[str]) -> list[Change]:
    """Read the NUL-separated fields that git prints for RAW."""
    fields = iter(raw)
    changes = (_change(record, fields) for record in fields)
    # a path with a conflict in the index may have none
    return [change for change in changes if change.versions]


def _change(record: str, paths: Iterator[str]) -> Change:
    old_mode, new_mode, old_id, new_id, status = record.removeprefix(":").split()
    old_path = new_path = next(paths)
    if status.startswith(("R", "C")):
        new_path = next(paths)
    before = None if old_mode == _ABSENT else Version(old_path, old_mode, old_id)
    after = None if new_mode == _ABSENT else Version(new_path, new_mode, new_id)
    return Change(before, after)
