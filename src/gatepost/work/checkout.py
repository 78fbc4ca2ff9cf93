"""One checkout, as the work gate sees it."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import Path

from gatepost.config import Policy
from gatepost.core.digest import digest
from gatepost.git.move.disk import parents
from gatepost.git.repository import Repository
from gatepost.project.clone import Clone
from gatepost.system.locks import locked
from gatepost.work import moves
from gatepost.work.githook import GitHook
from gatepost.work.snapshot import Snapshot, Snapshots
from gatepost.work.state.ledger import WorkLedger
from gatepost.work.state.records import SessionRecord
from gatepost.work.state.scope import CallExtent, Paths
from gatepost.work.undo import Checkpoints
from gatepost.work.watch import Watches
from gatepost.work.watch.stamps import git_directory

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
KEPT_RUNS = 500  # they only spare a check from running again: a pass holds its own results


class WorkCheckout:
    def __init__(
        self, clone: Clone, policy: Policy, ledger: WorkLedger, watches: Watches | None = None
    ) -> None:
        self.clone = clone
        self.policy = policy
        self.ledger = ledger
        self.root = str(clone.root)
        self.snapshots = Snapshots(clone)
        self.checkpoints = Checkpoints(self.snapshots, ledger.database, policy.undo)
        # The paths in which two trees differ. Each call asks about the same few pairs several times.
        self.changed = lru_cache(maxsize=8)(self._changed)
        self._watches = watches
        self._others: dict[str, WorkCheckout] = {}

    def at(self, root: str) -> "WorkCheckout":
        """Any of the clone's checkouts."""
        if root == self.root:
            return self
        if root not in self._others:
            clone = Clone(
                self.clone.git, Repository(Path(root), self.clone.common), self.clone.places
            )
            self._others[root] = WorkCheckout(clone, self.policy, self.ledger, self._watches)
        self._others[root].follow_move()
        return self._others[root]

    def clone_has(self, root: str) -> bool:
        """Whether a path is one of this clone's checkouts. A worktree may be gone, or belong to a copy's original."""
        return checkout_of(root, self.clone.common) == (Path(root), False)

    def follow_move(self) -> None:
        """Bring this checkout's records along, if it was last seen under another path."""
        if not moves.is_noted(self.clone.root):
            moves.follow(self.clone, self.ledger)

    @cached_property
    def hook(self) -> GitHook:
        return GitHook(self.clone)

    def other_writer(self, session: str) -> SessionRecord | None:
        return self.ledger.other_writer(self.root, session, self.policy.work.idle)

    def is_present(self, session: str) -> bool:
        """Whether a session has neither ended nor fallen silent."""
        return self.ledger.session(session).is_present(time.time(), self.policy.work.idle)

    def snapshot(self, *, fresh: bool = False) -> Snapshot:
        return (
            self._watches.of(self.clone) if self._watches and not fresh else self.snapshots
        ).take()

    def _snapshot_around(self, reach: CallExtent) -> Snapshot:
        """Returns a snapshot that saves only the large files which this call, or another under way, may change."""
        reaches = [reach, *(call.reach for call in self.ledger.calls.find(checkout=self.root))]
        if not self._watches or not all(reach.is_exact for reach in reaches):
            return self.snapshot()
        return self._watches.of(self.clone).take(
            lambda path: any(reach.names([path]) for reach in reaches)
        )

    @contextmanager
    def observing(
        self, *, fresh: bool = False, reach: CallExtent | None = None
    ) -> Iterator[Snapshot]:
        """A snapshot and a transaction. Observers take turns, so that no older snapshot overrules a newer one."""
        with locked(self.clone.lock_file(f"work-{digest(os.fsencode(self.root))[:12]}")):
            now = self._snapshot_around(reach) if reach else self.snapshot(fresh=fresh)
            with self.ledger.database.transaction():
                yield now

    def expire_if_due(self) -> None:
        if self.checkpoints.claim_expiry():
            self.expire()

    def expire(self) -> None:
        """Drop old checkpoints, runs of checks and files' bytes. Unfinished work needs only ids."""
        snapshots = []
        trees = []
        with self.ledger.database.transaction():
            self.ledger.runs.keep_latest(KEPT_RUNS)
            for work in self.ledger.works.find(finished=False):
                snapshots += [work.baseline, work.seen]
                trees += [
                    verified.tree for verified in self.ledger.verifications.find(work=work.id)
                ]
            for call in self.ledger.calls.find():
                snapshots += [call.before, call.after or call.before]
        for snapshot in snapshots:
            trees += [snapshot.index, snapshot.tree, snapshot.disk]
        self.checkpoints.expire(trees)

    @property
    def under_way(self) -> list[str]:
        return under_way(self.snapshots.git_dir)

    def dirty(self, snapshot: Snapshot) -> Paths:
        return self.changed(snapshot.head, snapshot.tree)

    def uncommitted(self, snapshot: Snapshot) -> Paths:
        return self.dirty(snapshot) | self.changed(snapshot.head, snapshot.index)

    def _changed(self, before: str | None, after: str | None) -> Paths:
        return self.snapshots.trees.differing(before, after)


def under_way(git_dir: str | Path) -> list[str]:
    """Git's marks of a merge, a rebase or the like that has stopped half way."""
    return [mark for mark in _UNDER_WAY if os.access(f"{git_dir}/{mark}", os.F_OK)]


def checkout_of(path: str, common: Path) -> tuple[Path, bool] | None:
    """Which of a clone's checkouts holds a path, and whether another repository lies in between."""
    nested = False
    for folder in (path, *reversed(list(parents(path)))):
        if os.path.lexists(f"{folder}/.git"):
            directory = os.path.realpath(git_directory(folder or "/"))
            if directory == str(common) or os.path.dirname(directory) == f"{common}/worktrees":
                return Path(os.path.realpath(folder or "/")), nested
            nested = True
    return None
