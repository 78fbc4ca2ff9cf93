"""What is published is what was judged, in the narrow cases where a single guard stands in the way."""

import pytest

from gatepost.core.goals.history import Staged
from tests.support.cli import wait_for
from tests.support.landing import FAIL, PASS

pytestmark = pytest.mark.one_machine


def test_a_target_that_is_checked_out_nowhere_moves_only_from_the_judged_base(landing_repo, repo):
    base = landing_repo.govern(reviewer=f"{landing_repo.hold('review')}; {PASS}")
    repo.branch("feature", {"a": ""})
    theirs = repo.branch("theirs", {"b": ""})
    repo.git("switch", "-q", "feature")
    landing = landing_repo.start("land")
    landing_repo.reach("review")
    repo.git("update-ref", "refs/heads/main", theirs, base)
    landing_repo.release("review")
    assert landing.wait() == 1
    assert landing_repo.tip == theirs
    assert landing_repo.code() == "race"


def test_a_cancel_just_before_the_local_move_publishes_nothing(landing_repo, repo):
    base = landing_repo.govern(reviewer=f"{landing_repo.hold('review')}; {PASS}")
    repo.branch("feature", {"a": ""})
    landing = landing_repo.start("land", "feature")
    landing_repo.reach("review")
    with repo.app().clone.repository_lock():
        landing_repo.release("review")
        wait_for(lambda: landing_repo.facts(Staged))
        repo.gatepost("goal", "cancel", "g1")
    assert landing.wait() == 1
    assert landing_repo.tip == base
    assert landing_repo.goal().decision is None


def test_a_verdict_says_nothing_of_another_commit_on_the_same_base(landing_repo, repo):
    landing_repo.govern(reviewer=f"if [ -e bad ]; then {FAIL}; else {PASS}; fi")
    bad = repo.branch("bad", {"bad": ""})
    good = repo.branch("good", {"good": ""})
    assert landing_repo.land("bad").error.code == "review-failed"
    landing_repo.land("good")
    assert landing_repo.log("reviewed") == [bad, good]
    assert landing_repo.tip == good


def test_an_interrupted_push_is_not_replayed_against_another_remote(landing_repo, repo):
    base = landing_repo.govern(remote=True)
    repo.branch("feature", {"a": ""})
    repo.write({".git/hooks/pre-push": f"#!/bin/sh\n{landing_repo.hold('push')}; exit 1"})
    landing = landing_repo.start("land", "feature")
    landing_repo.reach("push")
    landing.kill()
    landing.wait()
    landing_repo.release("push")
    repo.write({".git/gatepost/config.toml": '[land]\nremote = ""\n'})
    assert landing_repo.run_to_failure() == "inputs-changed"
    assert landing_repo.tip == base
    assert repo.tip("main") == base
