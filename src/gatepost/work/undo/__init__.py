"""Checkpoints: what each mutating call found and left, kept so that it can be taken back."""

import time
from collections.abc import Iterable
from contextlib import suppress

from gatepost.config.undo import Undo
from gatepost.core.error import GatepostError
from gatepost.core.text import headline, printable
from gatepost.ledger import Database
from gatepost.ledger.clone.undo import Checkpoint, UndoLedger
from gatepost.system import secrets
from gatepost.work.snapshot import Snapshot, Snapshots, expiry
from gatepost.work.undo import unsaved

DAY = 24 * 3600
_EXPIRY_INTERVAL = 3600


class Checkpoints:
    """Of one checkout. The database must have been opened with the part "undo"."""

    def __init__(self, snapshots: Snapshots, database: Database, settings: Undo) -> None:
        self.snapshots = snapshots
        self.ledger = UndoLedger(database)
        self._lifetime = settings.days * DAY

    def record(
        self,
        before: Snapshot,
        after: Snapshot,
        *,
        session: str,
        work: str,
        call: str,
        started: float = 0,
        survey: unsaved.Survey | None = None,
        unconfirmed: bool = False,
    ) -> int | None:
        """Keep what a call changed, if anything, and return the checkpoint's id."""
        if before.disk == after.disk:
            return None
        self._copy_staged(before, after)
        found, beyond = unsaved.trace(
            self.snapshots, before.disk, after.disk, survey or unsaved.Survey(), started
        )
        checkpoint = Checkpoint(
            at=time.time(),
            started=started,
            session=session,
            work=work,
            call=headline(secrets.redact(printable(call.strip().partition("\n")[0]))),
            before=found,
            after=after.disk,
            moved_head=before.head != after.head,
            unconfirmed=unconfirmed,
            beyond=beyond,
        )
        return self.add(checkpoint)

    def _copy_staged(self, before: Snapshot, after: Snapshot) -> None:
        """Copy the replaced content that only the index held. No reflog keeps `git gc` from pruning that."""
        trees = self.snapshots.trees
        store = self.snapshots.store
        staged = {
            change.after.id
            for change in trees.changes(before.head, before.index).values()
            if change.after
        }
        replaced = (change.before for change in trees.changes(before.disk, after.disk).values())
        for id in staged & {entry.id for entry in replaced if entry and entry.is_file}:
            # if it is gone already, the undo says so
            with (
                store.scratch() as scratch,
                suppress(GatepostError),
            ):
                with (scratch / id).open("wb") as copy:
                    copy.writelines(store.read(id))
                store.save(str(scratch / id))

    def add(self, checkpoint: Checkpoint) -> int:
        return self.ledger.add(self.snapshots.root, checkpoint)

    def all(self) -> list[Checkpoint]:
        """Newest first."""
        return self.ledger.of(self.snapshots.root, time.time() - self._lifetime)

    def claim_expiry(self) -> bool:
        """True for one caller an hour."""
        return self.ledger.claim_expiry(time.time(), _EXPIRY_INTERVAL)

    def expire(self, compared: Iterable[Snapshot | str]) -> None:
        """Drop old checkpoints, and the old bytes that no other needs. What is in `compared` can still be compared."""
        before = time.time() - self._lifetime
        outlines = []
        for kept in compared:
            outlines += [kept] if isinstance(kept, str) else [kept.index, kept.tree, kept.disk]
        expiry.prune(
            self.snapshots.store, before, whole=self.ledger.expire(before), outlines=outlines
        )
