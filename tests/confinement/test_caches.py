"""The person's caches are never written, and only what a landed commit wrote reaches a later run."""

import pytest

pytestmark = pytest.mark.live
full = pytest.mark.parametrize("confined", ["bubblewrap"], indirect=True)


def prepare(confined, commit):
    confined.sandbox().start_caches(confined.checkout, commit)


def cached(confined):
    return confined.says("cat ~/.cache/uv/* 2>/dev/null || :").split()


def write(confined, name, **grant):
    confined.says(f"mkdir -p ~/.cache/uv; echo {name} > ~/.cache/uv/{name}", **grant)


@full
def test_the_persons_cache_is_read_through_and_never_written(confined, home):
    entry = confined.put(".cache/uv/entry", "theirs\n")
    (home / "installed").hardlink_to(entry)
    assert confined.says("echo more >> ~/.cache/uv/entry; cat ~/.cache/uv/entry") == "theirs\nmore"
    assert (home / "installed").read_text() == "theirs\n"
    assert cached(confined) == ["theirs"]


def test_what_was_written_for_a_commit_is_kept_only_if_that_lands(confined, home):
    (home / ".cache/uv").mkdir()
    for commit in "landed", "rejected":
        prepare(confined, commit)
        write(confined, commit)
        assert cached(confined) == [commit]
    confined.sandbox().keep_caches("landed")
    prepare(confined, "next")
    assert cached(confined) == ["landed"]
    assert not any((home / ".cache/uv").iterdir())


def test_what_an_agent_wrote_is_never_kept(confined):
    prepare(confined, "base")
    write(confined, "unjudged", role="implementer")
    confined.sandbox().keep_caches("base")
    prepare(confined, "next")
    assert cached(confined) == []


@full
def test_what_a_landed_commit_removed_or_replaced_stays_so(confined):
    confined.put(".cache/uv/gone", "gone")
    confined.put(".cache/uv/folder/old")
    steps = ["echo a > folder/first", "rm -r gone folder; mkdir folder; echo b > folder/second"]
    for step in steps:
        prepare(confined, "commit")
        confined.says(f"cd ~/.cache/uv; {step}")
        confined.sandbox().keep_caches("commit")
    assert confined.says("cd ~/.cache/uv; find . -type f") == "./folder/second"


def test_a_landing_warms_the_next_and_a_rejected_branch_leaves_nothing(repo, home):
    (home / ".cache/pip").mkdir(parents=True)
    check = "cp *.txt ~/.cache/pip; ls ~/.cache/pip; test ! -e ~/.cache/pip/bad.txt"
    repo.govern(f'[checks]\ntest = "{check}"\n[roles.reviewer]\nnone = true', {"base.txt": ""})
    repo.branch("first", {"first.txt": ""})
    repo.gatepost("land", "first")
    repo.branch("bad", {"bad.txt": ""})
    repo.gatepost("land", "bad", code=1)
    repo.git("switch", "--quiet", "--create", "later")
    repo.git("rm", "--quiet", "first.txt")
    repo.git("commit", "--quiet", "--message", "Remove it")
    repo.git("switch", "--quiet", "main")
    repo.gatepost("land", "later")
    assert "base.txt\\nfirst.txt" in repo.gatepost("--json", "goal", "show", "g3").stdout
