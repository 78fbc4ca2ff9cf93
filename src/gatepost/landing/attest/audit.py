"""Marking each commit by what the statements prove about it.

Only git's objects and signatures are believed.
"""

import heapq
import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum

from msgspec import Struct

from gatepost.git import Git
from gatepost.git.commits import Commit, commit_ids
from gatepost.landing.attest.keys import KEYS_FILE, PublicKey
from gatepost.landing.attest.statement import Landing
from gatepost.landing.attest.store import UnverifiedStatement, keys_at
from gatepost.landing.merge_detection import (
    History,
    Reappearance,
    find_merged,
    first_parents,
    is_copy,
    reappearances,
)


class AuditStatus(StrEnum):
    """From the best to the worst."""

    GOVERNED = "governed"
    NEWER_BASE = "newer-base"
    WAIVED = "waived"
    FORCED = "forced"
    UNGOVERNED = "ungoverned"


_rank = list(AuditStatus).index


class AuditedCommit(Struct, frozen=True):
    """What the audit says of one commit."""

    commit: str
    title: str
    status: AuditStatus
    detail: str
    landing: str = ""  # the newest commit of the range that it landed in
    key: str = ""  # that vouches for it


class Trust(Struct, frozen=True):
    """What an audit accepts, besides the keys that the history lists."""

    targets: Collection[str]  # the names that the target has had
    extra: Sequence[PublicKey] = ()  # trusted by the caller's own choice
    start: str = ""  # the commit that brought the first keys, where the audit starts after it


class _Rejected(Exception):
    """A statement proves nothing about a commit."""


class Auditor:
    """Marks commits in two passes: those that landed as judged, then those merged on a newer base."""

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
        """Return the mark of every commit, by its id."""
        for commit in self._commits.values():
            if commit.id not in self._marks:
                self._mark_exact(commit)
        mainline = {
            commit.id: commit for tip in tips for commit in first_parents(self._commits, tip)
        }
        self._mark_newer_bases(mainline)
        return self._marks

    def _mark_exact(self, commit: Commit) -> None:
        why = "no statement"
        for claim in self._by_tree.get(commit.tree, ()):
            landing = claim.landing
            if not self._is_what_was_judged(commit, landing):
                continue
            try:
                self._accept(claim, commit, landing.base)
            except _Rejected as rejection:
                why = str(rejection)
            else:
                self._used[commit.id] = landing
                return
        self._mark_ungoverned(commit, why)

    def _is_what_was_judged(self, commit: Commit, landing: Landing) -> bool:
        """Return whether a commit with the judged tree also came to that tree in the judged way."""
        if commit.id == landing.commit:
            return True
        trees = landing.likeness.trees if landing.likeness else ()
        return is_copy(self._commits, commit, landing.base, landing.commit, trees)

    def _mark_ungoverned(self, commit: Commit, why: str) -> None:
        self._marks[commit.id] = AuditedCommit(
            commit.id, _title(commit), AuditStatus.UNGOVERNED, why
        )

    def _mark_newer_bases(self, mainline: History) -> None:
        """Mark the judged changes that a forge put on a newer base.

        A statement accounts for one appearance of its change: the first.
        """
        spent = {_judged(landing) for name, landing in self._used.items() if name in mainline}
        waiting: dict[str, list[UnverifiedStatement]] = defaultdict(list)
        wanted = []
        for claim in self._claims:
            fingerprint = claim.landing.likeness
            if fingerprint and _judged(claim.landing) not in spent:
                waiting[fingerprint.change].append(claim)
                wanted.append(fingerprint)
        unexplained = [
            commit
            for commit in reversed(mainline.values())
            if self._marks[commit.id].status is AuditStatus.UNGOVERNED
        ]
        for found in reappearances(self._git, self._commits, unexplained, wanted):
            for claim in waiting[found.change]:
                if _judged(claim.landing) in spent or not self._is_first(claim.landing, found):
                    continue
                try:
                    self._accept(claim, found.commit, found.onto, newer=True)
                except _Rejected as rejection:
                    self._mark_ungoverned(found.commit, str(rejection))
                else:
                    spent.add(_judged(claim.landing))
                    break

    def _is_first(self, landing: Landing, found: Reappearance) -> bool:
        """Return whether this is the change's first appearance since the base that it was judged on."""
        if found.onto == landing.base or self._between(landing.base, found.onto) is None:
            return False
        if landing.base in self._commits:  # all since then has been looked at, oldest first
            return True
        commit = found.commit.id
        first = find_merged(self._git, commit, landing.base, landing.commit, landing.likeness)
        return first.commit == commit

    def _accept(
        self, claim: UnverifiedStatement, commit: Commit, onto: str, *, newer: bool = False
    ) -> None:
        """Mark the commits of onto..commit by a statement, or raise why it does not count."""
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
        if not self._checked_commit_landed(landing, commit):
            raise _Rejected(f"its checks ran on {landing.checked}, which did not land with it")
        if newer:
            status = max(status, AuditStatus.NEWER_BASE, key=_rank)
        detail = _detail(landing, newer)
        for member in covered:
            self._marks[member.id] = AuditedCommit(
                member.id, _title(member), status, detail, commit.id, key.id
            )

    def _checked_commit_landed(self, landing: Landing, commit: Commit) -> bool:
        """Return whether the commit that passed the checks is here.

        A part of a batch passed none.
        """
        top = _top_of_batch(landing)
        return top is None or (top in self._commits and bool(self._between(commit.id, top)))

    def _signer(self, claim: UnverifiedStatement, onto: str, covered: list[Commit]) -> PublicKey:
        """Return the key that signed a statement, if it was trusted when the commits landed."""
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

    def _withdrawn(self, key: PublicKey, onto: str, covered: list[Commit]) -> bool:
        """Return whether the key was off the list at some commit between `onto` and the landing.

        Otherwise a withdrawn key could name a base from its own time, and vouch for all since.
        """
        if onto in self._commits:
            since = {onto}
            for commit in reversed(covered[1:]):
                if since.intersection(commit.parents):
                    since.add(commit.id)
            return any(key.id not in self._keys.get(name, ()) for name in since)
        path = commit_ids(self._git, "--ancestry-path", f"{onto}..{covered[0].id}")[1:]
        lists = keys_at(self._git, path)
        before_any_list = onto not in self._keys
        if before_any_list:
            path = [name for name in path if name in lists or name in self._commits]
        return any(key.id not in lists.get(name, ()) for name in path)

    def _between(self, base: str, tip: str) -> list[Commit] | None:
        """Return the audited commits of base..tip, newest first.

        None unless tip descends from base.
        """
        if base in self._commits and tip in self._commits:
            return _walk(self._commits, self._position, base, tip)
        if not self._git.is_ancestor(base, tip):
            return None
        names = commit_ids(self._git, "--topo-order", f"{base}..{tip}")
        return [self._commits[name] for name in names if name in self._commits]


def _walk(commits: History, position: dict[str, int], base: str, tip: str) -> list[Commit] | None:
    """Do the work of `_between` in memory.

    Children come before parents, so a commit is known to be behind the base by the time it is
    reached.
    """
    behind = {tip: False, base: True}
    queue = sorted((position[name], name) for name in behind)
    found: list[Commit] = []
    while not all(behind[name] for _, name in queue):
        commit = commits[heapq.heappop(queue)[1]]
        if not behind[commit.id]:
            found.append(commit)
        for parent in filter(commits.__contains__, commit.parents):
            if parent not in behind:
                heapq.heappush(queue, (position[parent], parent))
            behind[parent] = behind.get(parent, False) or behind[commit.id]
    return found if base == tip or any(base in commit.parents for commit in found) else None


def _judged(landing: Landing) -> tuple[str, str]:
    """Return what a statement is about. Several statements may be about the same."""
    return landing.base, landing.tree


def _top_of_batch(landing: Landing) -> str | None:
    """Return the later commit on which the checks ran, if they did not run on the judged one."""
    if landing.checked == landing.commit:
        return None
    return landing.checked


def _title(commit: Commit) -> str:
    return os.fsencode(commit.subject).decode(errors="replace")


def _status(landing: Landing) -> AuditStatus:
    """Return the best mark that a statement can give, if it is believed."""
    if landing.forced or landing.bypassed:
        return AuditStatus.FORCED
    reviewed = landing.verdict == "pass" or (landing.no_reviewer and landing.verdict == "none")
    checked = all(check.passed or check.name in landing.waived for check in landing.checks)
    if not reviewed or not checked:
        return AuditStatus.UNGOVERNED
    if landing.waived:
        return AuditStatus.WAIVED
    return AuditStatus.GOVERNED


def _detail(landing: Landing, newer: bool) -> str:
    read = landing.carried_from or ""
    top = _top_of_batch(landing) or ""
    facts = {
        f"merged on a newer base than {landing.base[:10]}": newer,
        f"bypassed {', '.join(landing.bypassed) or 'nothing'}": landing.forced or landing.bypassed,
        f"waived {', '.join(landing.waived)}": landing.waived,
        f"checked with its batch, on {top[:10]}": top and landing.checks,
        "no checks, by policy": landing.no_checks,
        "no reviewer, by policy": landing.no_reviewer,
        f"reviewer: {landing.reviewer}": landing.verdict == "pass" and not landing.no_reviewer,
        f"a person passed the same change as {read[:10]}": read,
    }
    return "; ".join(fact for fact, holds in facts.items() if holds)
