"""What is published is what was judged, in the narrow cases where a single guard stands in the way."""

import pytest

from gatepost.core.goals.history import Staged
from tests.support.cli import wait_for
from tests.support.landing import FAIL, PASS

pytestmark = pytest.mark.one_machine


def test_a_target_that_is_checked_out_nowhere_moves_only_from_the_judged_base(yard, repo):
    base = yard.govern(reviewer=f"{yard.hold('review')}; {PASS}")
    repo.branch("feature", {"a": ""})
    theirs = repo.branch("theirs", {"b": ""})
    repo.git("switch", "-q", "feature")
    landing = yard.start("land")
    yard.reach("review")
    repo.git("update-ref", "refs/heads/main", theirs, base)
    yard.release("review")
    assert landing.wait() == 1
    assert yard.tip == theirs
    assert yard.code() == "race"


def test_a_cancel_just_before_the_local_move_publishes_nothing(yard, repo):
    base = yard.govern(reviewer=f"{yard.hold('review')}; {PASS}")
    repo.branch("feature", {"a": ""})
    landing = yard.start("land", "feature")
    yard.reach("review")
    with repo.app().clone.repository_lock():
        yard.release("review")
        wait_for(lambda: yard.facts(Staged))
        repo.gatepost("goal", "cancel", "g1")
    assert landing.wait() == 1
    assert yard.tip == base
    assert yard.goal().decision is None


def test_a_verdict_says_nothing_of_another_commit_on_the_same_base(yard, repo):
    yard.govern(reviewer=f"if [ -e bad ]; then {FAIL}; else {PASS}; fi")
    bad = repo.branch("bad", {"bad": ""})
    good = repo.branch("good", {"good": ""})
    assert yard.land("bad").error.code == "review-failed"
    yard.land("good")
    assert yard.log("reviewed") == [bad, good]
    assert yard.tip == good


def test_an_interrupted_push_is_not_replayed_against_another_remote(yard, repo):
    base = yard.govern(remote=True)
    repo.branch("feature", {"a": ""})
    repo.write({".git/hooks/pre-push": f"#!/bin/sh\n{yard.hold('push')}; exit 1"})
    landing = yard.start("land", "feature")
    yard.reach("push")
    landing.kill()
    landing.wait()
    yard.release("push")
    repo.write({".git/gatepost/config.toml": '[land]\nremote = ""\n'})
    assert yard.run_to_failure() == "inputs-changed"
    assert yard.tip == base
    assert repo.tip("main") == base
