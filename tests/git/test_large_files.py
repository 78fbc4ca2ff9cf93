import os

import pytest

from gatepost.git import Git
from gatepost.git.checkout import large_files

CONTENT = bytes(20_000_000)


@pytest.fixture
def git(repo):
    """Git that dies if it asks for as much memory as the large file takes."""
    repo.commit({".gitattributes": "* text=auto\n", "large": CONTENT})
    (repo.path / "large").unlink()
    return Git(repo.path, os.environ).using(GIT_ALLOC_LIMIT="10m")


def test_a_large_file_under_text_auto_is_checked_out_in_little_memory(repo, git, tmp_path):
    large_files.streaming(git, {}, tmp_path).run("checkout", "--force", "HEAD")
    assert (repo.path / "large").read_bytes() == CONTENT


def test_the_index_is_made_newer_than_a_huge_file(repo):
    repo.commit({"huge": ""})
    index = repo.path / ".git/index"
    os.truncate(repo.path / "huge", 200_000_000)
    os.utime(index, ns=(0, (repo.path / "huge").stat().st_mtime_ns))
    large_files.settle_index(Git(repo.path, os.environ), index)
    assert int(index.stat().st_mtime) > int((repo.path / "huge").stat().st_mtime)
