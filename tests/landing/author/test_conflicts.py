from pathlib import Path

import pytest

from gatepost.system.locks import Lock
from tests.support.landing import toml


def clash(landing_repo, resolver=None, **options):
    landing_repo.govern(
        files={"a": "0\n", "b": "0\n"},
        more=toml("roles.resolver", command=resolver) if resolver else "",
        **options,
    )
    repo = landing_repo.repo
    repo.git("switch", "-qc", "feature")
    repo.commit({"a": "mine\n"}, "First")
    repo.commit({"b": "mine\n"}, "Second")
    repo.git("switch", "-q", "main")
    return landing_repo.outside_commit({"a": "theirs\n", "b": "theirs\n"})


RESOLVE = "for file in $(grep -l '^<<<<<<<' a b); do echo both > $file; done"


@pytest.mark.parametrize("resolver", [None, "true"], ids=["no resolver", "markers left"])
def test_a_conflict_stops_with_the_rebase_preserved(landing_repo, repo, resolver):
    moved = clash(landing_repo, resolver)
    error = landing_repo.land("feature").error
    assert error.code == "conflict"
    assert landing_repo.tip == moved
    assert "<<<<<<<" in (Path(error.message.rpartition("kept in ")[2]) / "a").read_text()
    assert error.next == "git rebase main feature && gatepost land feature"


@pytest.mark.parametrize("strategy", ["rebase", "merge", "squash"])
def test_a_resolved_conflict_passes_both_gates_and_is_declared(landing_repo, repo, strategy):
    clash(landing_repo, RESOLVE, strategy=strategy)
    repo.git("config", "rebase.updateRefs", "true")
    mine = repo.tip("feature")
    assert landing_repo.land("feature").error is None
    assert repo.git("show", "main:a") == "both"
    assert repo.git("show", "main:b") == "both"
    assert repo.tip("feature") == mine
    assert landing_repo.log("checked") == landing_repo.log("reviewed") == [landing_repo.tip]
    assert "resolver settled conflicts in a, b" in landing_repo.brief()["rewrites"][-1]


def test_the_resolver_works_unlocked_and_a_tip_that_moves_meanwhile_is_a_race(landing_repo, repo):
    clash(landing_repo, f"{landing_repo.hold('resolving')}; {RESOLVE}")
    landing = landing_repo.start("land", "feature")
    landing_repo.reach("resolving")
    lock = Lock(repo.app().clone.lock_file("repository"))
    assert lock.acquire(wait=False)
    lock.release()
    moved = landing_repo.outside_commit({"c": ""})
    landing_repo.release("resolving")
    assert landing.wait() == 1
    assert landing_repo.code() == "race"
    assert landing_repo.tip == moved


def test_a_branch_on_top_of_one_that_landed_rebased_needs_no_resolver(landing_repo, repo):
    landing_repo.govern()
    repo.branch("lower", {"a": "1\n"})
    repo.branch("upper", {"a": "2\n"}, start="lower")
    landing_repo.outside_commit({"b": ""})
    assert landing_repo.land("lower", "upper").error is None
    assert repo.git("log", "-3", "--format=%s").splitlines() == [
        "Add upper",
        "Add lower",
        "Outside",
    ]
