import pytest


@pytest.mark.one_machine
def test_gc_keeps_what_is_in_use_and_what_has_not_landed(yard, repo):
    yard.govern(f"[ ! -e slow ] || {yard.hold('check')}; test ! -e bad")
    commits = {name: repo.branch(name, {name: ""}) for name in ("good", "bad", "slow")}
    yard.land("good", "bad")
    landing = yard.start("land", "slow")
    yard.reach("check")
    worktrees = repo.git("worktree", "list")
    assert repo.gatepost("gc", "--json").json["pins"] == 0
    assert repo.gatepost("gc", "--days", "0", "--dry-run", "--json").json["pins"] == 1
    repo.gatepost("gc", "--days", "0")
    pinned = repo.git("for-each-ref", "refs/gatepost/candidates")
    assert [name for name, commit in commits.items() if commit in pinned] == ["bad", "slow"]
    assert "review-1" in worktrees
    assert [line.split("/")[-1][:7] for line in repo.git("worktree", "list").splitlines()[1:]] == [
        "check-1"
    ]
    yard.release("check")
    assert landing.wait() == 0
