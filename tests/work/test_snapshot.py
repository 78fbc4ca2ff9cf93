import os
import shutil
import subprocess

import pytest

from gatepost.work.snapshot import Snapshots
from gatepost.work.watch import Watch, best_monitor
from gatepost.work.watch.status import StatusMonitor
from tests.support.repo import Repo

ODD_NAMES = [
    "a b",
    "é",
    "new\nline",
    "tab\t",
    '"quoted"',
    "-n",
    ":(top)x",
    "*",
    "a,b",
    "back\\slash",
    "caf\udce9",
]


@pytest.fixture(params=["fresh", "watched", "status"])
def taker(request):
    """Returns a function that takes snapshots of a repository, and has already taken one."""
    watches = []

    def start(repo):
        clone = repo.app().clone
        if request.param == "fresh":
            return Snapshots(clone).take
        watches.append(Watch(clone, best_monitor if request.param == "watched" else StatusMonitor))
        watches[-1].take()
        return watches[-1].take

    yield start
    for watch in watches:
        watch.close()


def added(repo):
    """The tree that git itself would commit."""
    repo.git("add", "--all")
    return repo.git("write-tree")


def text_in(repo, tree, path):
    return Snapshots(repo.app().clone).git.blob(tree, path)


def test_modes_symlinks_and_renames_are_as_git_would_add_them(repo, taker):
    repo.commit(
        {
            "run": "x",
            "old/name": "1",
            "becomes-link/file": "2",
            "becomes-folder": "3",
            "target/file": "4",
        }
    )
    take = taker(repo)
    (repo.path / "run").chmod(0o755)
    (repo.path / "old").rename(repo.path / "new")
    shutil.rmtree(repo.path / "becomes-link")
    (repo.path / "becomes-link").symlink_to("target")
    (repo.path / "dangling").symlink_to("nowhere")
    repo.write({"becomes-folder": None, "becomes-folder/file": "5", "becomes-folder.txt": "6"})
    os.mkfifo(repo.path / "pipe")
    assert take().tree == added(repo)


def test_odd_file_names_are_kept(repo, taker):
    take = taker(repo)
    repo.write(dict.fromkeys(ODD_NAMES, "1") | {f"{name}.d/{name}": "1" for name in ODD_NAMES})
    assert take().tree == added(repo)
    repo.write(dict.fromkeys(ODD_NAMES, "two") | {f"{name}.d/{name}": "two" for name in ODD_NAMES})
    assert take().tree == added(repo)


def test_ignored_files_count_only_once_they_are_tracked(repo, taker):
    repo.commit({".gitignore": "build/\n*.log\n"})
    take = taker(repo)
    repo.write({"build/deep/kept": "1", "build/intended": "", "build/out": "2", "a.log": "3"})
    assert take().tree == repo.tip("HEAD^{tree}")
    repo.git("add", "--force", "build/deep/kept")
    repo.git("add", "--force", "--intent-to-add", "build/intended")
    assert take().index == repo.git("write-tree")
    repo.write({"build/deep/kept": "changed"})
    assert take().tree == added(repo)


def test_a_submodule_is_its_head(repo, taker, tmp_path):
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", library.path, "lib")
    repo.git("commit", "-m", "Add a library")
    take = taker(repo)
    inside = Repo(repo.path / "lib")
    inside.git(
        "-c",
        "user.name=T",
        "-c",
        "user.email=t@example.com",
        "commit",
        "--allow-empty",
        "-m",
        "Move on",
    )
    Repo.create(repo.path / "embedded")
    assert take().tree == added(repo)
    repo.git("submodule", "deinit", "--force", "lib")
    assert take().tree == added(repo)


def test_a_nested_repository_without_a_commit_is_left_out(repo, taker):
    take = taker(repo)
    repo.git("init", "--template=", "nested")
    repo.write({"nested/file": "1"})
    assert take().tree == repo.tip("HEAD^{tree}")


def test_line_endings_are_converted_in_the_tree_and_kept_on_disk(repo, taker):
    repo.commit({"legacy.txt": b"old\r\n"})
    repo.commit({".gitattributes": "* text=auto\n"})
    repo.git("config", "core.safecrlf", "true")
    take = taker(repo)
    repo.write({"new.txt": b"one\r\n", "legacy.txt": b"old\r\nnew\r\n"})
    now = take()
    assert text_in(repo, now.tree, "new.txt") == b"one\n"
    assert text_in(repo, now.disk, "new.txt") == b"one\r\n"
    repo.git("config", "core.safecrlf", "false")
    assert now.tree == added(repo)


def test_an_unborn_head_has_an_empty_index(tmp_path, taker):
    subprocess.run(["git", "init", "--quiet", "--template=", tmp_path], check=True)
    repo = Repo(tmp_path)
    take = taker(repo)
    repo.write({"first": "1"})
    now = take()
    assert now.head is None
    assert now.index == repo.git("write-tree")
    assert now.tree == added(repo)


def test_a_merge_in_progress_has_our_side_in_the_index(repo, taker):
    repo.commit({"both": "base\n", "dropped": "base\n"})
    repo.branch("other", {"both": "theirs\n", "dropped": "theirs\n"})
    repo.commit({"both": "ours\n", "dropped": None})
    take = taker(repo)
    subprocess.run(["git", "merge", "other"], cwd=repo.path, capture_output=True)
    during = take()
    assert during.conflicted is True
    assert during.index == repo.tip("HEAD^{tree}")
    assert during.tree == added(repo)
    assert not take().conflicted


def test_a_sha256_repository_has_sha256_trees(tmp_path, taker):
    repo = Repo.create(tmp_path / "modern", "--object-format=sha256")
    take = taker(repo)
    repo.write({"a/b": "1", "README.md": "2"})
    assert take().tree == added(repo)


def test_an_edit_of_the_same_size_with_its_mtime_restored_is_seen(repo, taker, request):
    file = repo.path / "README.md"
    os.utime(file, (1000, 1000))
    repo.git("update-index", "--refresh")
    repo.git("config", "core.trustCtime", "false")
    take = taker(repo)
    # Without inotify, only a ctime in a later second gives the edit away.
    recorded = int(file.stat().st_ctime)
    while True:
        file.write_text("# Simple\n")
        os.utime(file, (1000, 1000))
        if request.node.callspec.id != "status" or int(file.stat().st_ctime) > recorded:
            break
    assert repo.git("--no-optional-locks", "status", "--porcelain") == ""
    assert text_in(repo, take().tree, "README.md") == b"# Simple\n"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_an_edit_that_the_index_hides_is_seen(repo, taker, flag):
    repo.git("update-index", flag, "README.md")
    take = taker(repo)
    repo.write({"README.md": "hidden"})
    assert text_in(repo, take().tree, "README.md") == b"hidden"


def test_files_outside_a_sparse_checkout_are_not_deleted(repo, taker):
    repo.commit({"in/file": "1", "out/file": "2"})
    take = taker(repo)
    repo.git("sparse-checkout", "set", "--sparse-index", "in")
    assert take().tree == repo.tip("HEAD^{tree}")
    repo.write({"in/file": "three"})
    assert take().tree == added(repo)


def test_a_linked_worktree_has_its_own_head_and_index(repo, taker, tmp_path):
    repo.git("worktree", "add", "-b", "side", tmp_path / "side")
    side = Repo(tmp_path / "side")
    take = taker(side)
    head = side.commit({"side": "1"})
    assert take().head == head
    assert take().tree == side.tip("HEAD^{tree}")


def test_nothing_is_written_to_the_repository_and_a_locked_index_is_no_obstacle(repo, taker):
    def own_files():
        files = (path for path in (repo.path / ".git").rglob("*") if path.is_file())
        return {
            file: file.read_bytes()
            for file in files
            if "gatepost" not in file.relative_to(repo.path).parts
        }

    repo.git("config", "core.splitIndex", "true")
    repo.commit({"split": "1"})
    repo.write({".git/index.lock": "", "new": "1", "README.md": "2"})
    before = own_files()
    assert text_in(repo, taker(repo)().tree, "new") == b"1"
    assert own_files() == before


def test_the_digest_follows_head_index_and_files(repo):
    take = Snapshots(repo.app().clone).take
    digests = [take().digest]
    repo.write({"new": "1"})
    digests.append(take().digest)
    for step in (["add", "new"], ["commit", "-m", "New"]):
        repo.git(*step)
        digests.append(take().digest)
    assert len(set(digests)) == 4
    assert take().digest == digests[-1]


def test_overlay_lays_only_the_given_paths_over_the_base(repo):
    repo.commit({"a/b": "1", "c": "1"})
    repo.write({"a/b": None, "c": "2", "d/é\n": "3", "other": "4"})
    snapshots = Snapshots(repo.app().clone)
    now = snapshots.take()
    tree = snapshots.overlay(now.head, now.tree, ["a/b", "c", "d/é\n"])
    assert list(snapshots.trees.changes(tree, now.tree)) == ["other"]
    repo.git("add", "a", "c", "d")
    assert tree == repo.git("write-tree")
    assert snapshots.overlay(
        now.tree, now.head, snapshots.trees.changes(now.head, now.tree)
    ) == repo.tip("HEAD^{tree}")


def test_a_mode_that_git_is_told_to_disregard_is_the_tracked_one(repo, taker):
    repo.git("config", "core.fileMode", "false")
    take = taker(repo)
    repo.write({"README.md": "#! now executable"})
    assert take().tree == added(repo)


def test_a_single_edit_is_converted_too(repo, taker):
    repo.commit({".gitattributes": "* text\n"})
    take = taker(repo)
    repo.write({"README.md": b"one\r\n"})
    assert take().tree == added(repo)
