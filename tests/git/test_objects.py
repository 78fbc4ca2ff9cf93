import os

import psutil
import pytest

from gatepost.core.error import GatepostError
from gatepost.git import Git
from tests.support.cli import wait_for


@pytest.fixture
def git(repo):
    """With one process for all that the test reads."""
    made = Git(repo.path, os.environ)
    with made.objects:
        yield made


def readers():
    return [
        child
        for child in psutil.Process().children()
        if child.status() != "zombie" and "cat-file" in child.cmdline()
    ]


def test_one_process_answers_a_block_and_ends_with_it(repo):
    git = Git(repo.path, os.environ)
    with git.objects:
        assert git.resolve("main") == repo.tip()
        (reader,) = readers()
        assert git.blob("main", "README.md") == b"# Sample\n"
        assert readers() == [reader]
    assert not reader.is_running()


@pytest.mark.parametrize(
    "tidying", [("status",), ("pack-refs", "--all"), ("gc", "--quiet", "--prune=now")]
)
def test_a_name_is_read_as_it_is_at_that_moment(repo, git, tidying):
    for number in range(3):
        assert git.resolve("topic") is None
        commit = repo.commit({"file": str(number)})
        repo.git("branch", "topic")
        repo.git(*tidying)
        assert git.resolve("main") == commit
        assert git.resolve("topic") == commit
        assert git.resolve(commit[:8]) == commit
        assert git.blob("main", "file") == str(number).encode()
        repo.git("branch", "--delete", "topic")


@pytest.mark.parametrize(
    "name", ["", "\n", "a\nb", "a\n\n", f"{'0' * 40} blob 1\nx", "a\0main", "--all", "@{upstream}"]
)
def test_no_name_puts_the_answers_out_of_step(repo, git, name):
    assert git.resolve(name) is None
    assert git.blob("main", name) is None
    assert git.resolve("main") == repo.tip()


def test_a_path_may_hold_a_line_break(repo, git):
    repo.commit({"two\nlines": "text"})
    assert git.blob("main", "two\nlines") == b"text"


def test_a_reader_that_was_killed_is_an_error_and_then_replaced(repo, git):
    git.resolve("main")
    (reader,) = readers()
    reader.kill()
    with pytest.raises(GatepostError, match="could not read main:README"):
        git.blob("main", "README.md")
    assert git.blob("main", "README.md") == b"# Sample\n"


@pytest.fixture
def partial(repo, tmp_path):
    """A clone that has no file's content yet."""
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git(
        "clone",
        "--quiet",
        "--bare",
        "--filter=blob:none",
        f"file://{repo.path}",
        str(tmp_path / "partial"),
    )
    return Git(tmp_path / "partial", os.environ)


def test_a_partial_clone_fetches_what_it_lacks_and_fails_where_it_cannot(repo, partial):
    with partial.objects:
        assert partial.blob("main", "README.md") == b"# Sample\n"
        commit = repo.commit({"new": "text"})
        partial.run("fetch", "origin", "main:main")
        assert partial.resolve("main") == commit
        repo.path.rename(away := repo.path.with_name("away"))
        with pytest.raises(GatepostError, match="could not read main:new"):
            partial.blob("main", "new")
        away.rename(repo.path)
        assert partial.blob("main", "new") == b"text"


def test_a_partial_clones_remote_that_hangs_is_given_up_on(partial, monkeypatch):
    monkeypatch.setattr("gatepost.git.TIMEOUT", 0.3)
    with pytest.raises(GatepostError, match="did not finish"):
        partial.using("remote.origin.uploadpack=exec sleep 600 #").blob("main", "README.md")
    wait_for(
        lambda: all(
            process.info["cwd"] != str(partial.cwd.resolve())
            for process in psutil.process_iter(["cwd"])
        )
    )
