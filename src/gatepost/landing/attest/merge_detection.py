"""Knowing a change again after a forge has merged, squashed or rebased it."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence

from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.core.goals.goal import LandingOutcome
from gatepost.git import PLAIN_DIFF, Git
from gatepost.git.blobs import is_large
from gatepost.git.changes import Change, compare_each, excluding

_BATCH = 250
_POSITIONS = (b"@@ ", b"index ")
_HUGE = 16 * 1024 * 1024


class CommitShape(Struct, frozen=True):
    id: str
    tree: str
    parents: tuple[str, ...]
    title: str


class Fingerprint(Struct, frozen=True):
    trees: tuple[str, ...]  # of the candidate's commits along their first parents, the newest first
    change: str  # a digest of the lines that it adds and removes, whatever their line numbers


class Merged(Struct, frozen=True):
    fate: LandingOutcome
    commit: str = ""  # where the change arrived on the target


History = dict[str, CommitShape]  # children before their parents


def history(git: Git, *revisions: str) -> History:
    shape = ("--topo-order", "--no-commit-header", "--encoding=UTF-8", "--format=%H %T %P%x00%s")
    commits = {}
    for line in (
        git.run("rev-list", *shape, *revisions, "--")
        .stdout.decode(errors="replace")
        .split("\n")[:-1]
    ):
        names, _, title = line.partition("\0")
        name, tree, *parents = names.split()
        commits[name] = CommitShape(name, tree, tuple(parents), title)
    return commits


def first_parents(commits: History, tip: str) -> Iterator[CommitShape]:
    while commit := commits.get(tip):
        yield commit
        tip = commit.parents[0] if commit.parents else ""


def likeness(git: Git, base: str, commit: str) -> Fingerprint:
    trees = tuple(it.tree for it in first_parents(history(git, f"{base}..{commit}"), commit))
    return Fingerprint(trees, _digests(git, [(base, commit)])[0])


def find_merged(
    git: Git, tip: str, base: str, commit: str, known: Fingerprint | None = None
) -> Merged:
    """What became of a judged commit. It is exact only if the target once stood at its tree, on its base."""
    commits = history(git, f"{base}..{tip}")
    spine = list(first_parents(commits, tip))[::-1]
    if not spine:
        return Merged(LandingOutcome.OPEN)
    known = known or likeness(git, base, commit)
    for it in spine:
        if it.id == commit or (
            it.tree in known.trees[:1] and is_copy(commits, it, base, commit, known.trees)
        ):
            return Merged(LandingOutcome.EXACT, it.id)
    for _, it, _ in reappearances(git, commits, spine, [known]):
        return Merged(LandingOutcome.NEWER_BASE, it.id)
    if commit in commits:  # merged, with conflicts resolved on the way
        return Merged(
            LandingOutcome.NEWER_BASE, next(it.id for it in spine if git.is_ancestor(commit, it.id))
        )
    return Merged(LandingOutcome.OPEN)


def is_copy(
    commits: History, commit: CommitShape, base: str, judged: str, trees: Sequence[str]
) -> bool:
    """Whether a commit with the judged tree is the judged one squashed, merged or rebased on the same base."""
    if commit.parents in ((base,), (base, judged)):
        return True
    run = [it for _, it in zip(trees, first_parents(commits, commit.id), strict=False)]
    linear = all(len(it.parents) == 1 for it in run)
    return (
        bool(run)
        and linear
        and run[-1].parents == (base,)
        and [it.tree for it in run] == list(trees)
    )


def reappearances(
    git: Git, commits: History, among: Iterable[CommitShape], wanted: Iterable[Fingerprint]
) -> Iterator[tuple[str, CommitShape, str]]:
    """Each wanted change that ends at one of the commits, with the commit that it was put on."""
    changes = {(it.change, length) for it in wanted for length in (1, len(it.trees))}
    lengths = {length for _, length in changes}
    spans = [
        (commit, length, first.parents[0])
        for commit in among
        for length, first in zip(
            range(1, max(lengths, default=0) + 1), first_parents(commits, commit.id), strict=False
        )
        if length in lengths and first.parents
    ]
    for start in range(0, len(spans), _BATCH):
        batch = spans[start : start + _BATCH]
        digests = _digests(git, [(onto, commit.id) for commit, _, onto in batch])
        for (commit, length, onto), change in zip(batch, digests, strict=True):
            if (change, length) in changes:
                yield change, commit, onto


def _digests(git: Git, spans: Sequence[tuple[str, str]]) -> list[str]:
    """Digest the lines that each span adds and removes. A huge file counts by its ids, since git would load it."""
    with git.objects:
        huge = [
            [
                change
                for change in changes
                if any(is_large(git, blob, _HUGE) for blob in change.blobs)
            ]
            for changes in compare_each(git, spans)
        ]
    ordinary = iter(
        _line_digests(git, [span for span, changes in zip(spans, huge, strict=True) if not changes])
    )
    return [
        _digest_apart(git, span, changes) if changes else next(ordinary)
        for span, changes in zip(spans, huge, strict=True)
    ]


def _digest_apart(git: Git, span: tuple[str, str], huge: list[Change]) -> str:
    rest = _line_digests(git, [span], [change.path for change in huge])
    return digest([rest, huge])


def _line_digests(
    git: Git, spans: Sequence[tuple[str, str]], left_out: Sequence[str] = ()
) -> list[str]:
    # diff-tree copies a line that names no object to its output, which parts the patches.
    mark = f"-{os.urandom(16).hex()}\n".encode()
    request = b"".join(f"{new} {old}\n".encode() + mark for old, new in spans)
    shape = (
        "--no-commit-id",
        "--patch",
        "--text",
        "-U0",
        "--no-renames",
        "--ignore-submodules=none",
        *PLAIN_DIFF,
    )
    digests = []
    lines = hashlib.sha256()
    with git.reading("diff-tree", "--stdin", *shape, *excluding(left_out), stdin=request) as output:
        for line in output:
            if line == mark:
                digests.append(lines.hexdigest())
                lines = hashlib.sha256()
            elif not line.startswith(_POSITIONS):
                lines.update(line)
    return digests
