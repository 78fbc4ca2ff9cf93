"""The readers of git's listings, against what real git prints."""

import os

import pytest

from gatepost.git import Git, batch, commits, entries, refs, remote
from gatepost.git.changes import intended_additions
from gatepost.git.checkout.status import PathStatus, Tracking, status

ODD = "a é\tb\nc"


@pytest.fixture
def git(repo):
    return Git(repo.path, os.environ)


@pytest.fixture
def conflicted(repo, git):
    repo.branch("theirs", {ODD: "theirs"})
    repo.commit({ODD: "ours"})
    assert git.attempt("merge", "theirs").code == 1


def test_status_tells_tracked_untracked_and_ignored_paths_apart(repo, git):
    repo.commit({ODD: "1", ".gitignore": "build/\n"})
    repo.write({ODD: "2", "README.md": None, "new file": "", "build/out": ""})
    assert set(status(git, "--ignored", "--branch")) == {
        PathStatus(ODD, Tracking.TRACKED),
        PathStatus("README.md", Tracking.TRACKED, only_deleted=True),
        PathStatus("new file", Tracking.UNTRACKED),
        PathStatus("build", Tracking.IGNORED),
    }


def test_status_names_a_path_with_a_conflict(git, conflicted):
    assert status(git) == [PathStatus(ODD, Tracking.TRACKED, conflicted=True)]


def test_status_says_that_a_submodule_has_files_of_its_own(repo, git):
    inner = repo.clone(repo.path / "inner")
    repo.commit({"other": ""})
    repo.git("add", "inner")
    assert [path.dirty_submodule for path in status(git)] == [False]
    inner.write({"notes": ""})
    assert [path.dirty_submodule for path in status(git)] == [True]


def test_a_conflict_has_our_version_at_its_stage(repo, git, conflicted):
    ours = entries.tree_entries(git, "HEAD")[ODD]
    assert entries.conflicts(git)[ODD][entries.OURS] == ours
    assert entries.index_flags(git).has_conflicts


def test_flagged_paths_are_listed_by_their_flag(repo, git):
    repo.commit({"skipped": "", "assumed": ""})
    repo.git("update-index", "--skip-worktree", "skipped")
    repo.git("update-index", "--assume-unchanged", "assumed")
    assert entries.index_flags(git) == ({"skipped"}, {"skipped", "assumed"}, False)


def test_an_intended_addition_is_found_beside_the_written_tree(repo, git):
    repo.write({ODD: "later"})
    repo.git("add", "--intent-to-add", ODD)
    assert intended_additions(git, git.text("write-tree")) == {ODD: entries.index_entries(git)[ODD]}


def test_a_branch_keeps_its_name_beside_a_tag_of_that_name(repo, git):
    repo.git("tag", "main")
    assert refs.branches(git) == ["main"]


def test_only_the_branch_itself_gives_its_upstream(repo, git):
    repo.add_remote()
    repo.git("branch", "--track", "topic/one", "origin/main")
    assert refs.upstream_of(git, "topic/one") == "refs/remotes/origin/main"
    assert refs.upstream_of(git, "topic") is None


def test_commits_are_listed_with_their_whole_messages(repo, git):
    first = repo.tip()
    second = repo.commit({"a": ""}, "Café\n\nWhy.")
    newest, oldest = commits.list_commits(git, "main")
    assert (newest.id, newest.parents) == (second, (first,))
    assert (newest.subject, newest.message) == ("Café", "Café\n\nWhy.\n")
    assert (oldest.id, oldest.parents) == (first, ())


def test_a_missing_object_does_not_shift_the_answers_after_it(git):
    names = ["main:no such 1", "main:README.md"]
    assert list(batch.contents(git, names)) == [None, b"# Sample\n"]
    assert list(batch.describe(git, names)) == ["main:README.md"]


def test_files_are_read_through_links_within_the_commit(repo, git):
    (repo.path / "inside").symlink_to("README.md")
    (repo.path / "outside").symlink_to("/etc/passwd")
    repo.git("add", "inside", "outside")
    repo.commit({"folder/file": ""})
    paths = ["outside", "folder", "missing", "inside"]
    assert batch.file_contents(git, "main", paths) == {"inside": b"# Sample\n"}


def test_a_push_says_which_refs_the_remote_took(repo, git):
    origin = repo.add_remote()
    origin.git("config", "receive.denyDeletes", "true")
    push = git.attempt(*remote.PUSH, "origin", "main:refs/heads/new", ":refs/heads/main")
    outcomes = {
        ref.name: (ref.accepted, ref.rejected_by_remote) for ref in remote.pushed_refs(push)
    }
    assert outcomes == {"refs/heads/new": (True, False), "refs/heads/main": (False, True)}
    assert remote.advertised_refs(git.run("ls-remote", "origin"))["refs/heads/new"] == repo.tip()
