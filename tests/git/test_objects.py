import os

import psutil
import pytest

from gatepost.core.error import GatepostError
from gatepost.git import Git


@pytest.fixture
def git(repo):
    """With one process for all that the test reads."""
    made = Git(repo.path, os.environ)
    with made.objects:
        yield made


def readers():
    return [it for it in psutil.Process().children() if it.status() != "zombie" and "cat-file" in it.cmdline()]


def test_one_process_answers_a_block_and_ends_with_it(repo):
    git = Git(repo.path, os.environ)
    with git.objects:
        assert git.resolve("main") == repo.tip()
        (reader,) = readers()
        assert git.blob("main", "README.md") == b"# Sample\n"
        assert readers() == [reader]
    assert not reader.is_running()


@pytest.mark.parametrize("tidying", [("status",), ("pack-refs", "--all"), ("gc", "--quiet", "--prune=now")])
def test_a_name_is_read_as_it_is_at_that_moment(repo, git, tidying):
    for number in range(3):
        assert git.resolve("topic") is None
        commit = repo.commit({"file": str(number)})
        repo.git("branch", "topic")
        repo.git(*tidying)
        assert (git.resolve("main"), git.resolve("topic"), git.resolve(commit[:8])) == (commit, commit, commit)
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
