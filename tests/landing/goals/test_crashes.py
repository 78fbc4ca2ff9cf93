import signal

import pytest

from gatepost.core.goals.goal import Step
from gatepost.landing.goals.crashes import MOST_DEATHS
from gatepost.landing.train import entry

pytestmark = pytest.mark.one_machine


@pytest.mark.parametrize("step", ["examine", "check", "review", "landing"])
def test_an_exception_fails_its_goal_and_the_next_lands(yard, repo, monkeypatch, step):
    yard.govern()
    repo.branch("huge", {"huge": ""})
    repo.branch("small", {"small": ""})
    usual = getattr(entry.TrainEntry, step)

    def out_of_memory(self, *args):
        if self.goal.branch == "huge":
            raise MemoryError
        return usual(self, *args)

    monkeypatch.setattr(entry.TrainEntry, step, out_of_memory)
    yard.land("huge", "small")
    assert yard.code() == "crashed"
    assert "MemoryError" in yard.goal().failure.problem.message
    assert "small" in yard.files
    assert "huge" not in yard.files


def test_a_goal_on_which_gatepost_is_killed_holds_up_no_other_and_fails_in_the_end(yard, repo):
    yard.govern(f"[ ! -e huge ] || {yard.hold('check')}", confine=False)
    for name in ("huge", "behind", "later"):
        repo.branch(name, {name: ""})

    def killed_in_the_check(*args):
        reached = len(yard.log("check"))
        process = yard.start(*args)
        yard.reach("check", reached + 1)
        process.kill()
        assert process.wait() == -signal.SIGKILL

    killed_in_the_check("land", "huge")
    yard.land("later")
    assert "later" in yard.files
    assert yard.goal().step is Step.QUALITY
    for _ in range(MOST_DEATHS - 1):
        killed_in_the_check("run")
    repo.gatepost("goal", "submit", "behind")
    assert yard.run_to_failure() == "crashed"
    assert "behind" in yard.files
    yard.release("check")
    yard.land("huge")
    assert "huge" in yard.files
