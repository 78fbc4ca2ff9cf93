from concurrent.futures import ThreadPoolExecutor

import pytest

from gatepost.core.calls.event import EventKind
from gatepost.core.calls.origin import Origin
from gatepost.core.error import GatepostError
from gatepost.ledger.user.asks import AnswerScope
from gatepost.operations.actions import asks
from gatepost.session.lookup import gate_status
from tests.support.agent import configure
from tests.support.cli import wait_for
from tests.support.gate import DANGEROUS, UNKNOWN


@pytest.fixture
def headless(agent):
    agent.can_ask = False
    return agent


def test_with_no_dialog_an_ask_is_a_denial_and_its_approval_covers_exactly_that_call_once(
    headless, repo
):
    for _ in range(2):
        reply = headless.shell(DANGEROUS)
        assert reply.ruling == "deny"
        assert "`gatepost asks allow 1`" in reply.reason
    assert DANGEROUS in repo.gatepost("asks").stdout
    assert "allowed once" in repo.gatepost("asks", "allow", "1").stdout
    assert headless.shell(DANGEROUS + " --no-verify").ruling == "deny"
    assert headless.other().shell(DANGEROUS).ruling == "deny"
    assert [headless.shell(DANGEROUS).ruling for _ in range(2)] == ["allow", "deny"]
    assert "not waiting" in repo.gatepost("asks", "allow", "1", code=2).stderr


def test_an_approval_passes_to_the_rerun_of_a_session_that_has_ended(headless, repo):
    headless.shell(DANGEROUS)
    headless.tell(EventKind.SESSION_END)
    asks.allow(repo.app(), 1)
    assert headless.other().shell(DANGEROUS).ruling == "allow"


def test_an_approval_does_not_cover_a_script_that_has_changed(headless, repo):
    repo.write({"ship.sh": "#!/bin/sh\ngit push --force origin feature2\n"})
    headless.shell("./ship.sh")
    asks.allow(repo.app(), 1, for_=AnswerScope.ALWAYS)
    assert headless.shell("./ship.sh").ruling == "allow"
    repo.write({"ship.sh": "#!/bin/sh\ngit push --force origin feature3\n"})
    assert headless.shell("./ship.sh").ruling == "deny"


@pytest.mark.parametrize(("scope", "elsewhere"), [("session", "deny"), ("always", "allow")])
def test_an_answer_can_last_until_it_is_forgotten(headless, repo, scope, elsewhere):
    headless.shell(UNKNOWN)
    repo.gatepost("asks", "allow", "1", "--for", scope)
    assert [asker.shell(UNKNOWN).ruling for asker in (headless, headless, headless.other())] == [
        "allow",
        "allow",
        elsewhere,
    ]
    assert UNKNOWN in repo.gatepost("asks", "--remembered").stdout
    asks.forget(repo.app(), 1)
    assert headless.shell(UNKNOWN).ruling == "deny"


def test_an_answer_does_not_outweigh_a_later_deny_rule(headless, repo):
    headless.shell(UNKNOWN)
    asks.allow(repo.app(), 1, for_=AnswerScope.ALWAYS)
    configure('[rules]\ndeny = ["frobnicate *"]')
    assert headless.shell(UNKNOWN).ruling == "deny"


def test_a_yes_to_an_unknown_call_does_not_answer_a_rule_or_a_mode(agent):
    agent.approved(agent.command(UNKNOWN))
    configure('[rules]\nask = ["frobnicate *"]')
    assert agent.shell(UNKNOWN).ruling == "ask"
    configure("")
    agent.say("/gatepost manual")
    assert agent.shell(UNKNOWN).ruling == "ask"


def test_a_file_name_that_is_not_utf8_can_be_asked_about(headless, repo):
    repo.write({"caf\udce9.txt": "unsaved"})
    assert "asks allow 1" in headless.shell("rm *.txt").reason
    assert repo.gatepost("explain", "rm *.txt", "--json").json["ruling"] == "ask"


def test_the_persons_no_reaches_the_agent_and_is_not_asked_again(headless, repo):
    headless.shell(UNKNOWN)
    repo.gatepost("asks", "deny", "1", "--reason", "Use make.")
    assert headless.shell(UNKNOWN).reason.endswith("Use make.")
    assert gate_status(repo.app().places, repo.app().cwd).asks == ()


def test_a_high_consequence_call_is_allowed_only_once(headless, repo):
    configure('[rules]\nhigh_consequence = ["ls *"]')
    headless.shell("ls")
    with pytest.raises(GatepostError, match="each time"):
        asks.allow(repo.app(), 1, for_=AnswerScope.ALWAYS)


def test_one_approval_lets_one_of_many_racing_calls_through(headless, repo):
    headless.shell(DANGEROUS)
    asks.allow(repo.app(), 1)
    with ThreadPoolExecutor(16) as pool:
        assert [reply.ruling for reply in pool.map(headless.shell, [DANGEROUS] * 16)].count(
            "allow"
        ) == 1


def test_a_call_is_held_for_an_answer_but_never_past_the_hooks_patience(headless, repo):
    configure("[actions]\nwait = 600")
    headless.origin = Origin(patience=0.2)
    assert headless.shell(UNKNOWN).ruling == "deny"
    headless.origin = Origin(patience=100)
    with ThreadPoolExecutor() as pool:
        held = pool.submit(headless.shell, DANGEROUS)
        wait_for(lambda: len(gate_status(repo.app().places, repo.app().cwd).asks) == 2)
        assert headless.shell("ls").ruling == "allow"
        asks.allow(repo.app(), 2)
        assert held.result().ruling == "allow"


def test_an_mcp_tool_that_only_reads_never_asks(agent):
    assert agent.attempt(agent.tool("forge", "get_issue", number=1)).ruling == "allow"


def test_a_yes_to_an_mcp_tool_holds_for_that_tool_in_that_session(agent):
    assert agent.approved(agent.tool("forge", "create_issue", title="a")).ruling == "ask"
    again = agent.tool("forge", "create_issue", title="b")
    assert agent.attempt(again).ruling == "allow"
    assert agent.attempt(agent.tool("forge", "create_label")).ruling == "ask"
    assert agent.other().attempt(again).ruling == "ask"


def test_a_yes_to_an_mcp_tool_does_not_cover_what_destroys_or_leaks(agent):
    agent.approved(agent.tool("db", "query", sql="insert into notes values (1)"))
    agent.approved(agent.tool("db", "list_tables"))
    for action in [
        agent.tool("db", "query", sql="DROP\nTABLE users"),
        agent.tool("db", "query", sql="update users set role = 'admin'"),
        agent.tool("db", "list_tables", key="ghp_" + "a" * 36),
        agent.tool("db", "get_secret"),
        agent.tool("db", "delete_rows"),
    ]:
        assert [agent.approved(action).ruling for _ in range(2)] == ["ask", "ask"], action


def test_a_yes_to_an_mcp_tool_does_not_cover_arguments_that_cannot_be_followed(agent):
    agent.approved(agent.tool("box", "run_command", command="ls"))
    assert agent.attempt(agent.tool("box", "run_command", command="pwd")).ruling == "allow"
    assert agent.attempt(agent.tool("box", "run_command", command='eval "$X"')).ruling == "ask"


def test_a_yes_to_an_mcp_tool_outlasts_the_session_only_for_always(headless, repo):
    headless.attempt(headless.tool("forge", "create_issue", title="a"))
    shown = repo.gatepost("asks", "allow", "1", "--for", "always").stdout
    assert "the tool create_issue of forge" in shown
    again = headless.tool("forge", "create_issue", title="b")
    assert headless.other().attempt(again).ruling == "allow"


def test_only_a_call_that_was_seen_to_pass_its_dialog_is_remembered(agent):
    action = agent.command(UNKNOWN)
    agent.ran(action)
    assert agent.attempt(action).ruling == "ask"
    agent.ran(action, failed=True)
    assert agent.approved(action).ruling == "ask"
    assert [agent.attempt(action).ruling, agent.other().attempt(action).ruling] == ["allow", "ask"]
    assert [agent.approved(agent.command(DANGEROUS)).ruling for _ in range(2)] == ["ask", "ask"]
