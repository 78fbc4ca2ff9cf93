import os

from hypothesis import given
from hypothesis import strategies as st

from gatepost.actions import modes
from gatepost.app import App
from gatepost.app.session import sessions
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind
from gatepost.core.calls.mode import Mode
from gatepost.ledger.user.sessions import Session
from gatepost.operations.actions.mode import mode
from gatepost.operators.caller import OPERATOR
from tests.support.agent import Agent, configure
from tests.support.gate import DANGEROUS


def mode_of(agent, **fields):
    return agent.shell("ls", **fields).status.split()[0]


def test_a_mode_is_kept_for_its_session_and_announced_on_resume(agent):
    assert "auto mode" in agent.start().notice
    assert agent.say("/gatepost manual").ruling == "deny"
    agent.tell(EventKind.SESSION_END)
    assert mode_of(agent.other()) == "auto"
    reply = Agent(sessions(dict(os.environ)), agent.cwd).start()
    assert (
        reply.notice
        == reply.context.partition("\n")[0]
        == "Gatepost is in manual mode: every change asks."
    )


def test_a_message_that_only_mentions_the_command_is_left_for_the_model(agent):
    assert agent.say("gatepost mode plan seems broken, look into it").ruling is None
    assert "Did you mean `plan`?" in agent.say("/gatepost plam").reason
    assert mode_of(agent) == "auto"


def test_the_hosts_plan_mode_is_followed_in_and_out(agent):
    agent.say("gatepost mode manual")
    assert [mode_of(agent, host_plans=plans) for plans in (True, None, False)] == [
        "plan",
        "plan",
        "manual",
    ]
    agent.ran(agent.action(Tool.ENTER_PLAN))
    agent.ran(agent.action(Tool.EXIT_PLAN), failed=True)
    assert mode_of(agent, helper="h", host_plans=False) == "plan"
    agent.ran(agent.action(Tool.EXIT_PLAN))
    assert mode_of(agent) == "manual"


def test_leaving_the_hosts_plan_mode_does_not_lift_the_persons(agent):
    agent.say("/gatepost plan")
    agent.ran(agent.action(Tool.ENTER_PLAN))
    agent.ran(agent.action(Tool.EXIT_PLAN), host_plans=False)
    assert mode_of(agent) == "plan"


def test_an_agent_may_only_tighten(agent):
    assert agent.shell("gatepost mode manual").ruling == "allow"
    agent.say("/gatepost manual")
    assert agent.shell("gatepost mode auto").ruling == "deny"
    assert agent.shell("gatepost mode auto --session plan").ruling == "deny"


def test_the_person_switches_the_live_sessions_of_a_directory(agent, repo, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    elsewhere = agent.other("far", cwd=tmp_path / "elsewhere")
    second = agent.other("second")
    for session in (agent, elsewhere, second):
        session.start()
    assert len(repo.gatepost("mode", "plan", "--json").json["sessions"]) == 2
    repo.gatepost("mode", "manual", "--session", "sec")
    assert [mode_of(session) for session in (agent, elsewhere, second, agent.other("new"))] == [
        "plan",
        "auto",
        "manual",
        "plan",
    ]
    assert mode_of(agent.other("farther", cwd=elsewhere.cwd)) == "auto"
    assert "More than one" in repo.gatepost("mode", "--session", "s", code=2).stderr


def test_the_mode_holds_for_sessions_that_start_there_whether_or_not_one_is_live(agent, repo):
    configure('[actions]\nmode = "manual"')
    assert "begin in unattended mode" in repo.gatepost("mode", "unattended").stdout
    assert agent.shell(DANGEROUS).ruling == "deny"
    repo.gatepost("mode", "auto")
    assert [mode_of(agent), mode_of(agent.other())] == ["auto", "auto"]
    repo.gatepost("mode", "manual")
    configure('[actions]\nmode = "plan"')
    assert mode_of(agent.other("s3")) == "plan"


def test_a_mode_that_outlasts_the_live_sessions_says_so_and_names_the_way_back(agent, repo):
    configure('[actions]\nmode = "manual"')
    agent.start()
    assert (
        "begin in auto mode, until `gatepost mode manual`" in repo.gatepost("mode", "auto").stdout
    )
    assert "until" not in repo.gatepost("mode", "manual").stdout


def test_a_mode_replaces_the_looser_ones_that_were_kept_further_down(agent, repo):
    for kept in (Mode.UNATTENDED, Mode.PLAN):
        (repo.path / kept).mkdir()
        mode(App(repo.path / kept, os.environ, caller=OPERATOR), kept)
    repo.gatepost("mode", "manual")
    assert [
        mode_of(agent.other(name, cwd=repo.path / name)) for name in ("unattended", "plan")
    ] == [
        "manual",
        "plan",
    ]


def test_a_fault_at_a_sessions_first_call_does_not_lose_it_the_configured_mode(agent):
    configure('[actions]\nmode = "manual"\n[rules')
    assert agent.shell("ls").ruling == "deny"
    configure('[actions]\nmode = "manual"')
    assert mode_of(agent) == "manual"


def test_the_status_line_counts_calls_helpers_and_asks(agent):
    agent.shell("ls")
    agent.shell("gatepost off 1h")
    agent.can_ask = False
    agent.shell(DANGEROUS)
    for moment, helper in (
        (EventKind.HELPER_START, "a"),
        (EventKind.HELPER_START, "b"),
        (EventKind.HELPER_STOP, "a"),
    ):
        agent.tell(moment, helper=helper)
    expected = "auto · enforcing · 1 allowed, 1 asked, 1 denied · 1 helper · 1 in gatepost asks"
    assert agent.sessions.status("s1") == expected


EVENTS = st.builds(
    Event,
    moment=st.sampled_from(EventKind),
    host=st.just("claude"),
    session=st.just("s"),
    cwd=st.just("/a"),
    action=st.builds(Action, tool=st.sampled_from([Tool.ENTER_PLAN, Tool.EXIT_PLAN, Tool.SHELL])),
    helper=st.sampled_from(["", "h"]),
    failed=st.booleans(),
    host_plans=st.none() | st.booleans(),
)


@given(st.sampled_from(Mode), st.lists(EVENTS, max_size=8))
def test_no_run_of_events_makes_a_session_freer_than_the_person_chose(chosen, events):
    session = modes.switched(Session(id="s", host="claude", directory="/a"), chosen)
    for event in events:
        session = modes.followed(session, event)
        assert session.mode.tightens(chosen)
