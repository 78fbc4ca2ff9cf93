"""The checkpoints of 0.1.0 and 0.2.0 hold a Git LFS file as its pointer."""

import hashlib
import time
from contextlib import closing

import pytest

from gatepost.core.error import GatepostError
from gatepost.git.entries import FILE, Entry
from gatepost.ledger.clone.undo import Checkpoint
from tests.work.test_undo import Agent

OLD = b"\0old weights"
NEW = b"\0new weights"


def record_as_pointers(agent, before, after, storage="lfs"):
    """Record a call that changed model.bin as those releases did, and return LFS's files."""
    snapshots = agent.snapshots
    lfs_files = []

    def tree_with(content):
        if content is None:
            return snapshots.trees.empty()
        oid = hashlib.sha256(content).hexdigest()
        lfs_files.append(f".git/{storage}/objects/{oid[:2]}/{oid[2:4]}/{oid}")
        agent.repo.write({lfs_files[-1]: content})
        pointer = (
            f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {len(content)}\n"
        )
        entry = Entry(FILE, snapshots.store.put(b"blob", pointer.encode()))
        return snapshots.trees.edit(snapshots.trees.empty(), {"model.bin": entry})

    checkpoint = Checkpoint(
        at=time.time(), call="train", before=tree_with(before), after=tree_with(after)
    )
    agent.checkpoints.add(checkpoint)
    if after:
        agent.repo.write({"model.bin": after})
    return lfs_files


@pytest.mark.parametrize("after", [None, NEW], ids=["deleted", "overwritten"])
@pytest.mark.parametrize("storage", ["lfs", "elsewhere"])
def test_the_content_comes_back_in_place_of_its_pointer(repo, after, storage):
    repo.git("config", "lfs.storage", storage)
    with closing(Agent(repo)) as agent:
        record_as_pointers(agent, OLD, after, storage)
        agent.undo(1)
    assert (repo.path / "model.bin").read_bytes() == OLD


def test_a_file_that_the_call_made_is_recognised_by_its_pointer(repo):
    with closing(Agent(repo)) as agent:
        record_as_pointers(agent, None, NEW)
        assert agent.undo(1).removed == ["model.bin"]
    assert not (repo.path / "model.bin").exists()


def test_a_pointer_whose_content_was_pruned_never_replaces_the_file(repo):
    with closing(Agent(repo)) as agent:
        old_file, _ = record_as_pointers(agent, OLD, NEW)
        (repo.path / old_file).unlink()
        with pytest.raises(GatepostError, match="pruned or lost"):
            agent.undo(1)
        assert agent.undo(1, force=True).lost == ["model.bin"]
    assert (repo.path / "model.bin").read_bytes() == NEW
