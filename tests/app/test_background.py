import pytest

from gatepost.app.background import keep_working
from gatepost.app.goals import goals
from tests.support.console import AUTHORS


@pytest.mark.one_machine
def test_working_the_queue_leaves_alone_a_goal_that_waits_for_a_person(yard):
    yard.govern(reviewer=None, confine=False, more=AUTHORS)
    yard.repo.branch("change", {"a": "a"})
    yard.land("change")
    ledger = goals(yard.repo.app())
    waiting = yard.goal()
    history = ledger.history(1)
    assert waiting.waiting.code == "verdict-needed"
    # looking at it again would replace the candidate that the person is reading
    yard.outside_commit({"b": "b"})
    yard.repo.gatepost("goal", "add", "Make a file")

    def fresh():
        if yard.goal("g2").waiting:
            raise KeyboardInterrupt
        return yard.repo.app()

    with pytest.raises(KeyboardInterrupt):
        keep_working(fresh)
    assert yard.goal() == waiting
    assert ledger.history(1) == history
