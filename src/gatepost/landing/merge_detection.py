"""Knowing a change again after a forge has merged, squashed or rebased it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from gatepost.core.digest import digest
from gatepost.core.goals.goal import LandingOutcome
from gatepost.git import Git
from gatepost.git.blobs import is_large
from gatepost.git.changes import Change, compare_each
from gatepost.git.commits import Commit, list_commits
from gatepost.git.patches import patch_digests

_BATCH = 250
_HUGE = 16 * 1024 * 1024  # signed statements depend on it

History = dict[str, Commit]  # children before their parents
Span = tuple[str, str]  # a base, and a commit that descends from it


class Fingerprint(Struct, frozen=True, omit_defaults=True, rename="camel"):
    """What stays the same when a forge rewrites a candidate. It is part of a signed statement."""

    trees: tuple[str, ...]  # of the candidate's commits along their first parents, the newest first
    change: str  # a digest of the lines that it adds and removes, whatever their line numbers
    # A huge file counts by its ids, since git would load it to find its lines. In a statement
    # without this field, as 0.2.0 signed them, the lines of every file count.
    huge_files_by_id: bool = False


class Merged(Struct, frozen=True):
    """What became of a judged commit."""

    outcome: LandingOutcome
    commit: str = ""  # where the change arrived on the target


class Reappearance(Struct, frozen=True):
    """A wanted change, found in the commits from `onto` to `commit`."""

    change: str
    commit: Commit
    onto: str


def history(git: Git, *revisions: str) -> History:
    return {commit.id: commit for commit in list_commits(git, "--topo-order", *revisions)}


def first_parents(commits: History, tip: str) -> Iterator[Commit]:
    """Yield the tip and its first parents, as far as `commits` has them."""
    while tip in commits:
        commit = commits[tip]
        yield commit
        if not commit.parents:
            return
        tip = commit.parents[0]


def fingerprint_of(git: Git, base: str, commit: str) -> Fingerprint:
    commits = first_parents(history(git, f"{base}..{commit}"), commit)
    trees = tuple(ancestor.tree for ancestor in commits)
    (change,) = _digests(git, [(base, commit)])
    return Fingerprint(trees, change, huge_files_by_id=True)


def find_merged(
    git: Git, tip: str, base: str, commit: str, known: Fingerprint | None = None
) -> Merged:
    """Find a judged commit on the target. It is exact if the target had its tree, on its base."""
    commits = history(git, f"{base}..{tip}")
    mainline = list(first_parents(commits, tip))[::-1]
    if not mainline:
        return Merged(LandingOutcome.OPEN)
    known = known or fingerprint_of(git, base, commit)
    for landed in mainline:
        if landed.id == commit:
            return Merged(LandingOutcome.EXACT, landed.id)
        if landed.tree in known.trees[:1] and is_copy(commits, landed, base, commit, known.trees):
            return Merged(LandingOutcome.EXACT, landed.id)
    for found in reappearances(git, commits, mainline, [known]):
        return Merged(LandingOutcome.NEWER_BASE, found.commit.id)
    if commit in commits:  # merged, with conflicts resolved on the way
        merge = next(landed for landed in mainline if git.is_ancestor(commit, landed.id))
        return Merged(LandingOutcome.NEWER_BASE, merge.id)
    return Merged(LandingOutcome.OPEN)


def is_copy(commits: History, commit: Commit, base: str, judged: str, trees: Sequence[str]) -> bool:
    """Return whether a commit with the judged tree is the judged one, rewritten on the same base."""
    squashed_or_merged = commit.parents in ((base,), (base, judged))
    if squashed_or_merged:
        return True
    if len(commit.parents) == 2 and commit.parents[0] == base:
        # GitLab squashes, and then merges the squashed commit. Gitea can do so after a rebase.
        merged = commits.get(commit.parents[1])
        if merged is None or merged.tree != commit.tree:
            return False
        return is_copy(commits, merged, base, judged, trees)
    rebased = list(islice(first_parents(commits, commit.id), len(trees)))
    if not rebased or any(len(copy.parents) != 1 for copy in rebased):
        return False
    return rebased[-1].parents == (base,) and [copy.tree for copy in rebased] == list(trees)


def reappearances(
    git: Git, commits: History, among: Iterable[Commit], wanted: Collection[Fingerprint]
) -> Iterator[Reappearance]:
    """Yield each wanted change that ends at one of the commits, as one commit or as all its own."""
    changes = {(known.change, length) for known in wanted for length in (1, len(known.trees))}
    lengths = {length for _, length in changes}
    runs = []
    for commit in among:
        ancestors = islice(first_parents(commits, commit.id), max(lengths, default=0))
        for length, first in enumerate(ancestors, start=1):
            if length in lengths and first.parents:
                runs.append((commit, length, first.parents[0]))

    ways = {known.huge_files_by_id for known in wanted}
    for start in range(0, len(runs), _BATCH):
        batch = runs[start : start + _BATCH]
        spans = [(onto, commit.id) for commit, _, onto in batch]
        digests = [_digests(git, spans, huge_files_by_id=way) for way in ways]
        for (commit, length, onto), *of_run in zip(batch, *digests, strict=True):
            for change in dict.fromkeys(of_run):
                if (change, length) in changes:
                    yield Reappearance(change, commit, onto)


def _digests(git: Git, spans: Sequence[Span], *, huge_files_by_id: bool = True) -> list[str]:
    """Return for each span the digest that `Fingerprint.change` would hold."""
    if not huge_files_by_id:
        return patch_digests(git, spans)
    with git.objects:
        huge = {
            span: [change for change in changes if _is_huge(git, change)]
            for span, changes in zip(spans, compare_each(git, spans), strict=True)
        }
    ordinary = [span for span in spans if not huge[span]]
    digests = dict(zip(ordinary, patch_digests(git, ordinary), strict=True))
    for span, changes in huge.items():
        if changes:
            of_the_rest = patch_digests(git, [span], [change.path for change in changes])
            digests[span] = digest([of_the_rest, changes])
    return [digests[span] for span in spans]


def _is_huge(git: Git, change: Change) -> bool:
    return any(is_large(git, blob, _HUGE) for blob in change.blobs)
