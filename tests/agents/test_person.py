import pytest

from gatepost.core.agent import PersonNeeded, Verdict
from gatepost.operators.caller import Caller

OPERATOR = Caller(True, "an operator")


class Typist:
    def __init__(self):
        self.shown = []

    def show(self, text, *, diff=False):
        self.shown.append((text, diff))

    def choose(self, question, choices, default=None):
        assert choices == ("pass", "fail")
        assert default is None
        return "fail"

    def ask(self, question):
        return "Needs a test"


def test_a_person_sees_the_facts_and_the_diff_and_gives_the_verdict(ask):
    typist = Typist()
    answer = ask("", facts={"diff": "+new", "goal": "Add it"}, terminal=typist, caller=OPERATOR)
    assert typist.shown[-2:] == [("Goal: Add it", False), ("+new", True)]
    assert answer.value == Verdict("fail", "Needs a test")
    assert answer.by == "person"


def test_without_a_terminal_a_person_is_needed(ask):
    with pytest.raises(PersonNeeded):
        ask("", caller=OPERATOR)


def test_an_agent_with_a_terminal_is_no_person(ask):
    with pytest.raises(PersonNeeded):
        ask("", terminal=Typist(), caller=Caller(False, "an agent"))
