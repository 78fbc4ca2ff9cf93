"""Reading the checkpoints of 0.1.0 and 0.2.0, which hold a Git LFS file as its pointer."""

import re

from gatepost.work.snapshot import Snapshots
from gatepost.work.snapshot.trees import TreeChange, TreeEntry

_POINTER = re.compile(
    rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize \d+\n"
)
_POINTER_SIZES = range(120, 150)


def with_real_content(
    snapshots: Snapshots, changes: dict[str, TreeChange]
) -> dict[str, TreeChange]:
    """Return the changes with the content in place of each pointer. What LFS has pruned becomes a lost object."""
    store = snapshots.store
    sizes = store.sizes(
        {entry.id for change in changes.values() for entry in change if entry and entry.is_file}
    )

    def real(entry: TreeEntry | None) -> TreeEntry | None:
        if entry is None or sizes.get(entry.id) not in _POINTER_SIZES:
            return entry
        pointer = _POINTER.fullmatch(b"".join(store.read(entry.id)))
        if pointer is None:
            return entry
        oid = pointer[1].decode()
        file = snapshots.common / "lfs/objects" / oid[:2] / oid[2:4] / oid
        return TreeEntry(
            entry.mode, store.save(str(file)) if file.is_file() else oid[: len(entry.id)]
        )

    return {
        path: TreeChange(real(change.before), real(change.after))
        for path, change in changes.items()
    }
