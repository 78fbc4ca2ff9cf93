import os

import pytest

from gatepost.actions import mode_model
from gatepost.core.calls.event import Event, EventKind, Reply
from gatepost.core.calls.mode import Mode
from gatepost.ledger.user.database import UserLedger
from gatepost.system.places import Places


@pytest.fixture
def session():
    """Each event meets a new ledger object, as it would after the daemon has been replaced."""

    def evaluate(named, mode, model, moment=EventKind.REQUEST, host="pi"):
        event = Event(moment=moment, host=host, session="s", cwd="/", model=model)
        with UserLedger(Places.of(os.environ)) as ledger:
            return mode_model.follow(ledger.mode_models, named, event, mode, Reply())

    return evaluate


def test_pi_gets_the_plan_model_and_its_own_back_afterwards_even_across_a_resume(session):
    named = {Mode.PLAN: "p/deep"}
    assert session(named, Mode.AUTO, "p/own", EventKind.SESSION_START) == Reply()
    assert session(named, Mode.PLAN, "p/own").model == "p/deep"
    assert session(named, Mode.PLAN, "p/deep") == Reply()
    assert session(named, Mode.PLAN, "p/default", EventKind.SESSION_START).model == "p/deep"
    assert session(named, Mode.AUTO, "p/deep").model == "p/own"
    assert session(named, Mode.AUTO, "p/chosen", EventKind.SESSION_START) == Reply()


def test_drift_is_told_once_and_not_undone(session):
    named = {Mode.AUTO: "p/quick"}
    session(named, Mode.AUTO, "p/own", EventKind.SESSION_START)
    drifted = session(named, Mode.AUTO, "p/other")
    assert drifted.model == ""
    assert "names the model p/quick, but this session is on p/other" in drifted.notice
    assert session(named, Mode.AUTO, "p/other") == Reply()
    assert session(named, Mode.AUTO, "p/quick") == Reply()
    assert session(named, Mode.AUTO, "p/other") == drifted


def test_another_host_is_only_told_of_a_mismatch(session):
    named = {Mode.AUTO: "anthropic/opus"}
    assert session(named, Mode.AUTO, "opus[1m]", EventKind.SESSION_START, "claude") == Reply()
    assert session(named, Mode.AUTO, "", host="claude") == Reply()
    told = session(named, Mode.AUTO, "haiku", EventKind.SESSION_START, "claude")
    assert told.model == ""
    assert "this session is on haiku" in told.notice
