"""Reading the checkpoints of 0.1.0 and 0.2.0, which hold a Git LFS file as its pointer."""

from gatepost.git.blobs import LONGEST_POINTER
from gatepost.git.entries import Entry
from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.trees import TreeChange


def with_real_content(
    snapshots: Snapshots, changes: dict[str, TreeChange]
) -> dict[str, TreeChange]:
    """Return the changes with the content in place of each pointer."""
    store = snapshots.store
    files = {entry.id for change in changes.values() for entry in change if entry and entry.is_file}
    small = {id for id, size in store.sizes(files).items() if size <= LONGEST_POINTER}

    def real(entry: Entry | None) -> Entry | None:
        if entry is None or entry.id not in small:
            return entry
        file = store.lfs_file(entry.id)
        if file is None:
            return entry
        if not file.is_file():
            # LFS has pruned the content. No object has this id, so the undo reports it as lost.
            return Entry(entry.mode, file.name[: len(entry.id)])
        return Entry(entry.mode, store.save(str(file)))

    with store.git.objects:
        return {
            path: TreeChange(real(change.before), real(change.after))
            for path, change in changes.items()
        }
