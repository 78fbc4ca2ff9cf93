import json

import pytest

from gatepost.core.agent import AgentFailed, Report
from gatepost.core.error import GatepostError

PASS = """echo '{"verdict": "pass"}'"""
FAIL = """echo '{"verdict": "fail"}'"""


def chain(first, *rest):
    fallbacks = ", ".join(f"{{ command = {json.dumps(command)} }}" for command in rest)
    return f"[roles.default]\ncommand = {json.dumps(first)}\nfallbacks = [{fallbacks}]"


def test_fallbacks_follow_an_outage_in_order(ask):
    answer = ask(chain("exit 1", "exit 2", FAIL, PASS))
    assert answer.value.verdict == "fail"
    assert answer.by == "command, as the fallback for command"


def test_no_fallback_follows_a_verdict(ask):
    assert ask(chain(FAIL, PASS)).value.verdict == "fail"


@pytest.mark.parametrize(
    ("first", "code"), [(f"{FAIL}; exit 1", "provider-error"), ("echo no", "unreadable-answer")]
)
def test_no_fallback_follows_an_answer_that_cannot_be_used(ask, first, code):
    with pytest.raises(AgentFailed) as failure:
        ask(chain(first, PASS))
    assert failure.value.code == code


def test_no_fallback_follows_a_verdict_whose_giver_then_hangs(ask):
    with pytest.raises(AgentFailed) as failure:
        ask(chain(f"{FAIL}; sleep 600", PASS) + "\n[land]\nstall = 2")
    assert failure.value.code == "stalled"
    assert failure.value.usage.seconds >= 2


def test_every_outage_is_reported_when_nobody_answers(ask):
    with pytest.raises(AgentFailed, match=r"status 1: one\n.*status 2: two"):
        ask(chain("echo one; exit 1", "echo two; exit 2"))


def test_a_writer_that_takes_over_is_told_so(ask):
    notes = ask(
        chain("exit 7", 'cat "$GATEPOST_BRIEF"'), Report, role="implementer", writes=True
    ).value.notes
    assert json.loads(notes)["interrupted_attempts"] == [
        "The implementer (command) exited with status 7"
    ]


@pytest.mark.parametrize(
    "binding",
    [
        'command = "x"\neffort = "high"',
        'host = "claude"\neffort = "huge"',
        'host = "claude"\nfallbacks = [{ none = true }]',
        'host = "claude"\nfallbacks = [{ hots = "pi" }]',
        'person = true\nfallbacks = [{ host = "pi" }]',
    ],
)
def test_a_binding_that_makes_no_sense_is_a_config_error(ask, binding):
    with pytest.raises(GatepostError) as error:
        ask(f"[roles.reviewer]\n{binding}")
    assert error.value.exit == 2
    assert "`roles." in str(error.value)
