"""Which files differ between two trees. This is the one reader of git's `--raw` output."""

import os
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.git import Git
from gatepost.git.blobs import is_large
from gatepost.git.entries import GITLINK, Entry

RAW = ("-r", "-z", "--raw", "--no-abbrev", "--ignore-submodules=none")
EXACT_RENAMES = "--find-renames=100%"  # git finds these by their ids, and reads no file
_ABSENT = "000000"


class Version(Struct, frozen=True):
    """One side of a change."""

    path: str
    mode: str
    id: str

    @property
    def entry(self) -> Entry:
        return Entry(self.mode, self.id)

    @property
    def is_file(self) -> bool:
        return self.entry.is_file

    @property
    def is_gitlink(self) -> bool:
        return self.mode == GITLINK


class Change(Struct, frozen=True):
    """How one file differs."""

    before: Version | None  # None for an added file
    after: Version | None  # None for a deleted one

    @property
    def old(self) -> Entry | None:
        """`before` without its path, to compare with what a tree or an index holds."""
        return self.before.entry if self.before else None

    @property
    def new(self) -> Entry | None:
        """`after` without its path."""
        return self.after.entry if self.after else None

    @property
    def versions(self) -> list[Version]:
        return [version for version in (self.before, self.after) if version]

    @property
    def path(self) -> str:
        return self.versions[-1].path

    @property
    def blobs(self) -> list[str]:
        return [version.id for version in self.versions if not version.is_gitlink]


def differences(git: Git, old: str, new: str) -> dict[str, Change]:
    """Return how two trees differ, by path. A rename is a deletion and an addition."""
    changes = parse(git.fields("diff-tree", *RAW, "--no-renames", old, new))
    return {change.path: change for change in changes}


def digest_of(changes: Iterable[Change]) -> str:
    """Return a digest of every changed path's mode and blob, before and after.

    It is the same whether or not git has paired deletions and additions into renames.
    """
    versions = {
        (side, os.fsencode(version.path), version.mode, version.id)
        for change in changes
        for side, version in (("before", change.before), ("after", change.after))
        if version
    }
    return digest(sorted(versions))


def intended_additions(git: Git, tree: str) -> dict[str, Entry]:
    """Return what the index has beyond the tree that it writes: the paths of `git add -N`."""
    options = ("--cached", "--ita-visible-in-index", "--diff-filter=A", "--no-renames")
    changes = parse(git.fields("diff-index", *RAW, *options, tree, "--"))
    return {change.path: change.after.entry for change in changes if change.after}


def changed_files(git: Git, verb: str, *operands: str) -> list[Change]:
    """List what a comparing command such as `diff-tree A B` finds, with renames.

    Where a large file comes or goes, only unedited files are seen as renamed: git would load it to
    find the others.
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
    """List the files that a commit takes whole from no source.

    A file has one change for each source that has a version of it.
    """
    comparisons = [[source, commit] for source in dict.fromkeys(sources)]
    if not comparisons:
        comparisons = [["--root", "--no-commit-id", commit]]
    sides = [changed_files(git, "diff-tree", *operands) for operands in comparisons]
    own = set.intersection(*({change.path for change in side} for side in sides))
    changes = [change for side in sides for change in side if change.path in own]
    in_a_source = {change.path for change in changes if change.before}
    wanted = [change for change in changes if change.before or change.path not in in_a_source]
    return list(dict.fromkeys(wanted))


def compare_each(git: Git, pairs: Iterable[tuple[str, str]]) -> list[list[Change]]:
    """List the changes from each pair's first commit to its second, all in one process."""
    request = "".join(f"{new} {old}\n" for old, new in pairs)
    if not request:
        return []
    command = ("diff-tree", "--stdin", "--always", "--no-renames", *RAW)
    fields = iter(git.run(*command, stdin=request.encode()).fields)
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
