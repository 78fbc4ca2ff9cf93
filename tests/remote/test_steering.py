import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from gatepost.actions.asking.devices import Devices
from gatepost.app import App
from gatepost.core.calls.event import EventKind
from gatepost.core.calls.origin import CHARTER_VARIABLE, Origin
from gatepost.core.error import GatepostError
from gatepost.operations import under
from gatepost.operations.actions import ask, asks, off, session
from gatepost.operators.caller import OPERATOR, Caller
from gatepost.system.locks import Lock
from tests.support.agent import configure
from tests.support.cli import gatepost, wait_for
from tests.support.gate import UNKNOWN


@pytest.fixture
def app(repo):
    return App(repo.path, dict(os.environ), caller=OPERATOR)


@pytest.fixture
def device(app):
    """The mark that the link sets while a device is connected."""
    lock = Lock(Devices(app.places).lock_file)
    lock.acquire(wait=True)
    yield lock
    lock.release()


@pytest.fixture
def held(agent, app, device):
    """A call that would open a dialog, while it waits for the device."""
    agent.origin = Origin(patience=100)
    agent.start()
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(agent.shell, UNKNOWN)
        yield reply, wait_for(lambda: asks.asks(app).asks)[0].id
        device.release()


def test_the_first_answer_to_a_held_ask_wins(app, held):
    reply, id = held
    asks.allow(app, id)
    with pytest.raises(GatepostError, match="not waiting"):
        asks.deny(app, id)
    assert reply.result().ruling == "allow"


def test_a_held_ask_goes_back_to_the_dialog_when_the_device_leaves(app, held, device):
    reply, id = held
    device.release()
    assert reply.result().ruling == "ask"
    with pytest.raises(GatepostError, match="not waiting"):
        asks.allow(app, id)


def test_a_stop_ends_the_wait_for_an_answer(app, held):
    session.stop(app, "s1")
    assert held[0].result().ruling == "deny"
    assert held[0].result().halt is True


def test_an_ask_that_outlasts_the_hold_can_still_be_answered(agent, app, device):
    configure("[remote]\nhold = 0\n")
    assert "waits as ask 1" in agent.shell(UNKNOWN).reason
    asks.allow(app, 1)
    assert agent.shell(UNKNOWN).ruling == "allow"


def test_an_agents_question_waits_for_the_device_and_opens_no_form(app, device):
    inside = App(app.cwd, app.env, caller=Caller(False, "an agent", "s1"), terminal=object())
    with ThreadPoolExecutor() as pool:
        said = pool.submit(ask.ask, inside, "Which database?")
        asks.answer(app, wait_for(lambda: asks.asks(app).asks)[0].id, "SQLite")
        assert said.result().answer == "SQLite"


def test_a_message_is_delivered_once_and_never_to_a_helper(agent, app):
    agent.start()
    session.send(app, "s1", "Use the café's\r\nmenu")
    assert "café" not in agent.shell("ls", helper="h1").context
    assert "Use the café's\r\nmenu" in agent.shell("ls").context
    assert "café" not in agent.shell("ls").context


def test_a_message_sends_a_finishing_agent_back_to_work(agent, app):
    agent.start()
    session.send(app, "s1", "One more thing")
    reply = agent.tell(EventKind.TURN_END)
    assert reply.ruling == "deny"
    assert "One more thing" in reply.reason


@pytest.mark.parametrize("lifted_by", ["request", "message", "resume"])
def test_a_stop_refuses_every_call_of_that_session_until_the_person_lifts_it(agent, app, lifted_by):
    agent.start()
    session.stop(app, "s1")
    assert agent.shell("ls").ruling == agent.shell("ls", helper="h1").ruling == "deny"
    assert agent.other().shell("ls").ruling == "allow"
    {
        "request": lambda: agent.say("Go on"),
        "message": lambda: session.send(app, "s1", "Go on"),
        "resume": lambda: session.resume(app, "s1"),
    }[lifted_by]()
    assert agent.shell("ls").ruling == "allow"


def test_a_stop_holds_while_the_gate_is_off(agent, app):
    agent.start()
    off.off(app, "5m")
    session.stop(app, "s1")
    assert agent.shell("ls").ruling == "deny"


def test_following_gives_each_line_once_and_the_conversation_only_while_a_device_is_there(
    agent, app, device
):
    agent.say("Tidy up")
    agent.shell("ls")
    agent.other().shell("pwd")
    first = session.follow(app, "s1")
    agent.tell(EventKind.TURN_END, text="Tidied.")
    device.release()
    agent.say("This is private")
    agent.shell("git status")
    lines = [
        (line.kind, line.text)
        for line in (*first.lines, *session.follow(app, "s1", after=first.after).lines)
    ]
    assert lines == [
        ("request", "Tidy up"),
        ("allow", "ls"),
        ("reply", "Tidied."),
        ("allow", "git status"),
    ]
    agent.tell(EventKind.SESSION_END)
    assert gatepost("session", "follow", "s1").stdout.endswith("git status\nThe session is over.\n")


@pytest.mark.parametrize(
    "words",
    [
        "remote",
        "remote connect CODE",
        "remote on desk status",
        "remote revoke a",
        "session resume s1",
    ],
)
def test_the_gate_keeps_remote_control_from_agents(agent, words):
    assert agent.shell(f"gatepost {words}").ruling == "deny"


def test_the_operations_refuse_an_agent_too(app):
    for operation in (*under("remote"), *under("session")):
        with pytest.raises(GatepostError, match="is for an operator"):
            operation.call(App(app.cwd, app.env, caller=Caller(False, "an agent")), {})


def test_the_slash_command_is_refused_to_an_agent_that_gatepost_runs(agent):
    reply = agent.other(origin=Origin(variables={CHARTER_VARIABLE: "token"})).say(
        "/gatepost remote"
    )
    assert reply.reason == "Only the person can switch remote control."
    assert reply.notice == ""


def test_a_repository_cannot_choose_the_relay(agent, repo):
    repo.govern('[checks]\ntest = "true"\n[remote]\nrelay = "ws://127.0.0.1:9"\n')
    assert "No relay is named" in agent.say("/gatepost remote").notice
