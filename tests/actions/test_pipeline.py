import os
from pathlib import Path

import pytest

from gatepost.app.session import role_gates
from gatepost.config import Policy
from gatepost.core.calls.action import Tool
from gatepost.core.calls.event import EventKind
from gatepost.core.calls.gate import JudgeOpinion, RoleLimits
from gatepost.core.calls.origin import Origin
from gatepost.operations.actions import asks, sessions
from gatepost.session.gate_set import GateSet
from gatepost.session.sessions import Sessions
from gatepost.system.places import Places
from tests.support.agent import Agent, configure
from tests.support.gate import DANGEROUS, UNKNOWN
from tests.support.repo import Repo


def test_routine_calls_run_and_dangerous_or_unknown_ones_ask(agent):
    assert [agent.shell(command).ruling for command in ("git status", DANGEROUS, UNKNOWN)] == [
        "allow",
        "ask",
        "ask",
    ]
    assert agent.write("new.py").ruling == "allow"


def test_one_unknown_part_among_routine_ones_asks(agent):
    lines = (f"git status && {UNKNOWN}", f"{UNKNOWN} | head", f"{UNKNOWN} > new.txt")
    assert [agent.shell(line).ruling for line in lines] == ["ask"] * 3


def test_an_ask_names_each_thing_that_it_would_let_through(agent):
    reason = agent.shell(f"ls; {UNKNOWN}; {DANGEROUS}").reason
    assert "frobnicate" in reason
    assert "(danger: history)" in reason


def test_a_refusal_says_who_blocked_what_why_and_what_to_do(agent, home):
    configure('[rules]\ndeny = ["ls *"]')
    assert agent.shell("ls src").reason == (
        "Gatepost blocked `ls src` (rules: ls *). A deny rule matches it."
        f" The rule is in {home}/.config/gatepost/config.toml."
        " Do not look for another way round. If it is needed, ask the person."
    )


def test_the_high_consequence_list_outweighs_an_allow_rule_and_is_never_remembered(agent):
    configure('[rules]\nallow = ["frobnicate *"]\nhigh_consequence = ["frobnicate --all"]')
    assert agent.shell("frobnicate one").ruling == "allow"
    for _ in range(2):
        assert (
            "(high-consequence: frobnicate --all)" in agent.approved(agent.command(UNKNOWN)).reason
        )


def test_a_mode_spawns_only_its_own_helpers(agent):
    def spawn(kind):
        return agent.attempt(agent.action(Tool.SPAWN, helper=kind)).ruling

    assert spawn("general-purpose") == "allow"
    configure('[actions.helpers]\nauto = ["scout"]')
    assert [spawn("scout"), spawn("general-purpose")] == ["allow", "deny"]
    agent.say("/gatepost plan")
    assert [spawn("Explore"), spawn("general-purpose")] == ["allow", "deny"]


def test_running_a_call_elsewhere_does_not_make_that_place_the_workspace(agent):
    agent.start()
    assert (
        agent.attempt(agent.action(Tool.SHELL, command="echo > motd", cwd="/etc")).ruling == "ask"
    )


def test_the_workspace_follows_the_person_to_another_repository(agent):
    other = Repo.create(Path.home() / "other")
    agent.start()
    agent.cwd = str(other.path)
    assert agent.write("a.py").ruling == "ask"
    agent.say("Work here now.")
    assert agent.write("a.py").ruling == "allow"


def test_the_hosts_own_dialogs_are_left_alone(agent):
    assert [
        agent.attempt(agent.action(tool)).ruling for tool in (Tool.EXIT_PLAN, Tool.BOOKKEEPING)
    ] == [None, None]


class ScriptedJudge:
    def __init__(self):
        self.cases = []
        self.warmed = 0
        self.dangerous = False

    def warm(self):
        self.warmed += 1

    def consider(self, case):
        self.cases.append(case.action.command)
        return JudgeOpinion(self.dangerous, "So it seems.", "scripted")


@pytest.fixture
def judged(repo):
    judge = ScriptedJudge()
    env = dict(os.environ)
    gates = Sessions(Places.of(env), env, lambda _: GateSet(Policy(), judge=judge), Policy)
    yield Agent(gates, repo.path), judge
    gates.close()


def test_the_judge_hears_only_what_is_left_undecided(judged):
    agent, judge = judged
    agent.start()
    rulings = [
        agent.shell(command).ruling
        for command in ("ls", DANGEROUS, f"{UNKNOWN}; {DANGEROUS}", UNKNOWN)
    ]
    assert rulings == ["allow", "ask", "ask", "allow"]
    assert judge.cases == [UNKNOWN]
    assert judge.warmed == 1
    judge.dangerous = None
    assert agent.shell(UNKNOWN).ruling == "ask"


def test_repeated_refusals_go_to_the_person(judged):
    agent, judge = judged
    judge.dangerous = True
    replies = []
    for _ in range(4):
        replies.append(agent.shell(UNKNOWN))
        agent.shell("ls")
    assert [reply.ruling for reply in replies] == ["deny", "deny", "deny", "ask"]
    assert ["3 times in a row" in reply.notice for reply in replies] == [False, False, True, False]
    assert "(denial-loop)" in replies[-1].reason
    assert agent.shell("gatepost off 1h").ruling == "deny"
    agent.say("Try again.")
    assert agent.shell(UNKNOWN).ruling == "deny"


def test_a_reader_changes_nothing(agent, repo):
    with role_gates(repo.app())(RoleLimits("reviewer", str(repo.path))) as role_gate:
        for command in ["git diff", "pytest -q", "cat README.md"]:
            assert role_gate.decide(agent.command(command)).ruling == "allow", command
        for command in [
            "echo > a.txt",
            "git commit -m a",
            "ruff format .",
            UNKNOWN,
            "gatepost work open a",
        ]:
            assert "(role: reviewer)" in role_gate.decide(agent.command(command)).reason, command
        assert role_gate.decide(agent.action(Tool.SPAWN, helper="scout")).ruling == "deny"
        assert role_gate.decide(agent.action(Tool.BOOKKEEPING)).ruling == "allow"


def test_a_writer_keeps_to_its_own_checkout_and_is_never_attended(agent, repo, tmp_path):
    repo.govern('[checks]\ntest = "true"')
    repo.git("worktree", "add", "--quiet", "--detach", tmp_path / "goal")
    repo.gatepost("off", "5m")
    with role_gates(repo.app())(
        RoleLimits("implementer", str(tmp_path / "goal"), writes=True)
    ) as role_gate:
        hosted = agent.other(cwd=tmp_path / "goal", origin=Origin(0, role_gate.variables))
        assert hosted.write("new.py").ruling == "allow"
        assert hosted.write(repo.path / "new.py").ruling == "deny"
        assert "gatepost asks allow 1" in hosted.shell(DANGEROUS).reason
        assert "Only the person" in hosted.say("/gatepost auto").reason
        assert hosted.tell(EventKind.SESSION_START, host_plans=False).status.startswith(
            "unattended"
        )
    assert "is over" in hosted.shell("ls").reason


def test_a_roles_session_and_asks_end_with_it_and_a_late_yes_serves_its_retry(agent, repo):
    def implementer():
        return role_gates(repo.app())(RoleLimits("implementer", str(repo.path), writes=True))

    def listed():
        live = sessions.sessions(repo.app()).sessions
        return sorted(session.role for session in live), [
            ask.id for ask in asks.asks(repo.app()).asks
        ]

    agent.start()
    with implementer() as other, implementer() as gate:
        assert gate.decide(agent.command(UNKNOWN)).ruling == "deny"
        agent.other("s1", origin=Origin(0, other.variables)).shell("ls")
        assert listed() == (["", "implementer"], [1])
    assert listed() == ([""], [])
    assert "left 1 ask, which --finished lists" in repo.gatepost("asks").stdout
    assert "gatepost asks allow 1" in repo.gatepost("asks", "--finished").stdout
    with implementer() as gate:
        assert "waits as ask 2" in gate.decide(agent.command(UNKNOWN)).reason
    asks.allow(repo.app(), 1)
    with implementer() as gate:
        assert gate.decide(agent.command(UNKNOWN)).ruling == "allow"


def test_plan_mode_writes_only_the_draft(agent):
    agent.say("/gatepost plan")
    assert agent.write(Path.home() / ".claude/plans/a.md").ruling == "allow"
    assert agent.write("a.py").ruling == "deny"
    rulings = {
        "git log": "allow",
        "touch a": "deny",
        "git commit -m a": "deny",
        "pytest": "ask",
        UNKNOWN: "ask",
    }
    assert {command: agent.shell(command).ruling for command in rulings} == rulings


def test_manual_mode_asks_about_every_change_every_time(agent):
    agent.say("/gatepost manual")
    assert agent.shell("git log").ruling == "allow"
    configure('[rules]\nallow = ["echo *"]')
    assert [agent.write("a.py").ruling, agent.shell("echo > a.py").ruling] == ["ask", "ask"]
    assert [agent.approved(agent.command("pytest")).ruling for _ in range(2)] == ["ask", "ask"]


def test_checking_out_head_does_not_hide_a_commit_to_the_target(repo):
    repo.git("switch", "--force-create", "trunk")
    repo.git("config", "gatepost.target", "trunk")
    explained = repo.gatepost("explain", "git checkout HEAD && git commit -m a", "--json").json
    assert explained["rule"] == "target"
    detached = repo.gatepost(
        "explain", "git checkout --detach HEAD && git commit -m a", "--json"
    ).json
    assert detached["ruling"] == "allow"
