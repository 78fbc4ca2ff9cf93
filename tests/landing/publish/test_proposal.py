import pytest

from gatepost.core.goals.goal import Step
from gatepost.landing.goals.holds import is_held

pytestmark = pytest.mark.one_machine


def test_a_remote_that_is_away_holds_a_proposal_and_does_not_fail_it(landing_repo, repo):
    landing_repo.govern(remote=True, via="branch")
    repo.branch("feature", {"a": ""})
    repo.git("config", "remote.origin.pushurl", "/nowhere")
    assert landing_repo.land("feature").error.code == "outage"
    assert landing_repo.goal().step is Step.GOVERNANCE
    assert is_held(landing_repo.goal())


def test_somebody_elses_branch_of_the_same_name_is_left_alone(landing_repo, repo):
    landing_repo.govern(remote=True, via="branch")
    theirs = repo.branch("theirs", {"b": ""})
    repo.git("push", "origin", "theirs:gatepost/feature")
    repo.branch("feature", {"a": ""})
    assert "did not put there" in landing_repo.land("feature").error.message
    assert landing_repo.remote.tip("gatepost/feature") == theirs
