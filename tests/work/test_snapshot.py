from gatepost.work.snapshot import Snapshots


def test_overlay_lays_only_the_given_paths_over_the_base(repo):
    repo.commit({"a/b": "1", "c": "1"})
    repo.write({"a/b": None, "c": "2", "d/é\n": "3", "other": "4"})
    snapshots = Snapshots(repo.app().clone)
    now = snapshots.take()
    tree = snapshots.overlay(now.head, now.tree, ["a/b", "c", "d/é\n"])
    assert snapshots.changed(tree, now.tree) == ["other"]
    repo.git("add", "a", "c", "d")
    assert tree == repo.git("write-tree")
