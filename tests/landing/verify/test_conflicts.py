from pathlib import Path

import pytest

from gatepost.system.locks import Lock
from tests.support.landing import toml


def clash(yard, resolver=None, **options):
    yard.govern(
        files={"a": "0\n", "b": "0\n"},
        more=toml("roles.resolver", command=resolver) if resolver else "",
        **options,
    )
    repo = yard.repo
    repo.git("switch", "-qc", "feature")
    repo.commit({"a": "mine\n"}, "First")
    repo.commit({"b": "mine\n"}, "Second")
    repo.git("switch", "-q", "main")
    return yard.outside_commit({"a": "theirs\n", "b": "theirs\n"})


RESOLVE = "for file in $(grep -l '^<<<<<<<' a b); do echo both > $file; done"


@pytest.mark.parametrize("resolver", [None, "true"], ids=["no resolver", "markers left"])
def test_a_conflict_stops_with_the_rebase_preserved(yard, repo, resolver):
    moved = clash(yard, resolver)
    error = yard.land("feature").error
    assert error.code == "conflict"
    assert yard.tip == moved
    assert "<<<<<<<" in (Path(error.message.rpartition("kept in ")[2]) / "a").read_text()
    assert error.next == "git rebase main feature && gatepost land feature"


@pytest.mark.parametrize("strategy", ["rebase", "merge", "squash"])
def test_a_resolved_conflict_passes_both_gates_and_is_declared(yard, repo, strategy):
    clash(yard, RESOLVE, strategy=strategy)
    repo.git("config", "rebase.updateRefs", "true")
    mine = repo.tip("feature")
    assert yard.land("feature").error is None
    assert repo.git("show", "main:a") == "both"
    assert repo.git("show", "main:b") == "both"
    assert repo.tip("feature") == mine
    assert yard.log("checked") == yard.log("reviewed") == [yard.tip]
    assert "resolver settled conflicts in a, b" in yard.brief()["rewrites"][-1]


def test_the_resolver_works_unlocked_and_a_tip_that_moves_meanwhile_is_a_race(yard, repo):
    clash(yard, f"{yard.hold('resolving')}; {RESOLVE}")
    landing = yard.start("land", "feature")
    yard.reach("resolving")
    lock = Lock(repo.app().clone.lock_file("repository"))
    assert lock.acquire(wait=False)
    lock.release()
    moved = yard.outside_commit({"c": ""})
    yard.release("resolving")
    assert landing.wait() == 1
    assert yard.code() == "race"
    assert yard.tip == moved


def test_a_branch_on_top_of_one_that_landed_rebased_needs_no_resolver(yard, repo):
    yard.govern()
    repo.branch("lower", {"a": "1\n"})
    repo.branch("upper", {"a": "2\n"}, start="lower")
    yard.outside_commit({"b": ""})
    assert yard.land("lower", "upper").error is None
    assert repo.git("log", "-3", "--format=%s").splitlines() == [
        "Add upper",
        "Add lower",
        "Outside",
    ]
