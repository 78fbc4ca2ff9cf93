"""Marking each commit by what the statements prove about it. Only git's objects and signatures are believed."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum

from msgspec import Struct

from gatepost.git import Git
from gatepost.landing.attest.keys import KEYS_FILE, PublicKey
from gatepost.landing.attest.merge_detection import (
    CommitShape,
    History,
    find_merged,
    first_parents,
    is_copy,
    reappearances,
)
from gatepost.landing.attest.statement import Landing
from gatepost.landing.attest.store import UnverifiedStatement, keys_at


class AuditStatus(StrEnum):
    """From the best to the worst."""

    GOVERNED = "governed"
    NEWER_BASE = "newer-base"
    WAIVED = "waived"
    FORCED = "forced"
    UNGOVERNED = "ungoverned"


_rank = list(AuditStatus).index


class AuditedCommit(Struct, frozen=True):
    commit: str
    title: str
    status: AuditStatus
    detail: str
    landing: str = ""  # the newest commit of the range that it landed in
    key: str = ""  # that vouches for it


class Trust(Struct, frozen=True):
    targets: Collection[str]  # the names that the target has had
    extra: Sequence[PublicKey] = ()  # trusted by the caller's own choice
    start: str = ""  # the commit that brought the first keys, where the audit starts after it


class _Rejected(Exception):
    """A statement proves nothing about a commit."""


class Auditor:
    def __init__(
        self, git: Git, commits: History, claims: Iterable[UnverifiedStatement], trust: Trust
    ) -> None:
        self._git = git
        self._commits = commits
        self._trust = trust
        self._position = {name: position for position, name in enumerate(commits)}
        self._claims = sorted(claims, key=lambda claim: _rank(_status(claim.landing)))
        self._by_tree: dict[str, list[UnverifiedStatement]] = defaultdict(list)
        for claim in self._claims:
            self._by_tree[claim.landing.tree].append(claim)
        bases = {
            claim.landing.base
            for commit in commits.values()
            for claim in self._by_tree.get(commit.tree, ())
        }
        parents = {parent for commit in commits.values() for parent in commit.parents}
        self._keys = keys_at(git, {*commits, *parents, *bases, trust.start} - {""})
        self._marks: dict[str, AuditedCommit] = {}
        self._used: dict[str, Landing] = {}

    def marks(self, tips: Iterable[str]) -> dict[str, AuditedCommit]:
        for commit in self._commits.values():
            if commit.id not in self._marks:
                self._mark_exact(commit)
        self._mark_newer_bases(
            {commit.id: commit for tip in tips for commit in first_parents(self._commits, tip)}
        )
        return self._marks

    def _mark_exact(self, commit: CommitShape) -> None:
        why = "no statement"
        for claim in self._by_tree.get(commit.tree, ()):
            landing = claim.landing
            trees = landing.likeness.trees if landing.likeness else ()
            if commit.id == landing.commit or is_copy(
                self._commits, commit, landing.base, landing.commit, trees
            ):
                try:
                    self._accept(claim, commit, landing.base)
                except _Rejected as rejection:
                    why = str(rejection)
                else:
                    self._used[commit.id] = landing
                    return
        self._marks[commit.id] = AuditedCommit(commit.id, commit.title, AuditStatus.UNGOVERNED, why)

    def _mark_newer_bases(self, spine: History) -> None:
        """A statement accounts for one appearance of its change: the first."""
        spent = {
            (landing.base, landing.tree) for name, landing in self._used.items() if name in spine
        }
        waiting: dict[str, list[UnverifiedStatement]] = defaultdict(list)
        for claim in self._claims:
            if claim.landing.likeness and (claim.landing.base, claim.landing.tree) not in spent:
                waiting[claim.landing.likeness.change].append(claim)
        wanted = [
            claim.landing.likeness
            for group in waiting.values()
            for claim in group
            if claim.landing.likeness
        ]
        unexplained = [
            commit
            for commit in spine.values()
            if self._marks[commit.id].status is AuditStatus.UNGOVERNED
        ]
        for change, commit, onto in reappearances(
            self._git, self._commits, reversed(unexplained), wanted
        ):
            for claim in waiting[change]:
                landing = claim.landing
                if (landing.base, landing.tree) not in spent and self._is_first(
                    landing, commit, onto
                ):
                    try:
                        self._accept(claim, commit, onto, newer=True)
                    except _Rejected as rejection:
                        self._marks[commit.id] = AuditedCommit(
                            commit.id, commit.title, AuditStatus.UNGOVERNED, str(rejection)
                        )
                    else:
                        spent.add((landing.base, landing.tree))
                        break

    def _is_first(self, landing: Landing, commit: CommitShape, onto: str) -> bool:
        if onto == landing.base or self._between(landing.base, onto) is None:
            return False
        if landing.base in self._commits:
            return True
        return (
            find_merged(self._git, commit.id, landing.base, landing.commit, landing.likeness).commit
            == commit.id
        )

    def _accept(
        self, claim: UnverifiedStatement, commit: CommitShape, onto: str, *, newer: bool = False
    ) -> None:
        landing = claim.landing
        covered = self._between(onto, commit.id)
        if not covered:
            raise _Rejected("its statement names a base that it does not descend from")
        key = self._signer(claim, onto, covered)
        if landing.target not in self._trust.targets:
            raise _Rejected(f"its statement is for the target {landing.target}")
        status = _status(landing)
        if status is AuditStatus.UNGOVERNED:
            raise _Rejected("its statement does not say that it passed both gates")
        status = max(status, AuditStatus.NEWER_BASE, key=_rank) if newer else status
        detail = _detail(landing, newer)
        for member in covered:
            self._marks[member.id] = AuditedCommit(
                member.id, member.title, status, detail, commit.id, key.id
            )

    def _signer(
        self, claim: UnverifiedStatement, onto: str, covered: list[CommitShape]
    ) -> PublicKey:
        before_the_keys = onto not in self._commits and onto not in self._keys
        listed = self._keys.get(self._trust.start if before_the_keys else onto, {})
        key = claim.envelope.signer([*self._trust.extra, *listed.values()])
        if key is None:
            named = [signature.keyid for signature in claim.envelope.signatures]
            if any(name in listed for name in named):
                raise _Rejected("the signature on its statement is not valid")
            raise _Rejected(
                f"signed by a key that {KEYS_FILE} did not list before it: {' '.join(named)[:60]}"
            )
        if key not in self._trust.extra and self._withdrawn(key, onto, covered):
            raise _Rejected(f"signed by a key that had been withdrawn: {key.id}")
        return key

    def _withdrawn(self, key: PublicKey, onto: str, covered: list[CommitShape]) -> bool:
        """Or a withdrawn key could name a base from its own time, and vouch for all that came since."""
        if onto in self._commits:
            since = {onto}
            for commit in reversed(covered[1:]):
                if since.intersection(commit.parents):
                    since.add(commit.id)
            return any(key.id not in self._keys.get(name, ()) for name in since)
        path = self._git.text(
            "rev-list", "--ancestry-path", f"{onto}..{covered[0].id}", "--"
        ).split()[1:]
        lists = keys_at(self._git, path)
        before_any_list = onto not in self._keys
        due = (
            name for name in path if name in lists or name in self._commits or not before_any_list
        )
        return any(key.id not in lists.get(name, ()) for name in due)

    def _between(self, base: str, tip: str) -> list[CommitShape] | None:
        """The audited commits of base..tip, the newest first; None unless tip descends from base."""
        if base not in self._commits or tip not in self._commits:
            if not self._git.is_ancestor(base, tip):
                return None
            names = self._git.text("rev-list", "--topo-order", f"{base}..{tip}", "--").split()
            return [self._commits[name] for name in names if name in self._commits]
        return _walk(self._commits, self._position, base, tip)


def _walk(
    commits: History, position: dict[str, int], base: str, tip: str
) -> list[CommitShape] | None:
    """Children come before parents, so a commit is known to be behind the base by the time it is reached."""
    behind = {tip: False, base: True}
    queue = sorted((position[name], name) for name in behind)
    found: list[CommitShape] = []
    while not all(behind[name] for _, name in queue):
        commit = commits[heapq.heappop(queue)[1]]
        if not behind[commit.id]:
            found.append(commit)
        for parent in filter(commits.__contains__, commit.parents):
            if parent not in behind:
                heapq.heappush(queue, (position[parent], parent))
            behind[parent] = behind.get(parent, False) or behind[commit.id]
    return found if base == tip or any(base in commit.parents for commit in found) else None


def _status(landing: Landing) -> AuditStatus:
    if landing.forced or landing.bypassed:
        return AuditStatus.FORCED
    reviewed = landing.verdict == "pass" or (landing.no_reviewer and landing.verdict == "none")
    if not reviewed or not all(
        check.passed or check.name in landing.waived for check in landing.checks
    ):
        return AuditStatus.UNGOVERNED
    return AuditStatus.WAIVED if landing.waived else AuditStatus.GOVERNED


def _detail(landing: Landing, newer: bool) -> str:
    facts = {
        f"merged on a newer base than {landing.base[:10]}": newer,
        f"bypassed {', '.join(landing.bypassed) or 'nothing'}": landing.forced or landing.bypassed,
        f"waived {', '.join(landing.waived)}": landing.waived,
        "no checks, by policy": landing.no_checks,
        "no reviewer, by policy": landing.no_reviewer,
        f"reviewer: {landing.reviewer}": landing.verdict == "pass" and not landing.no_reviewer,
    }
    return "; ".join(fact for fact, holds in facts.items() if holds)
