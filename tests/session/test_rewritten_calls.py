"""A host never sees the original of a call that a gate rewrote, so Gatepost applies its rules."""

import os
from contextlib import closing

import pytest
from msgspec.structs import replace

from gatepost.actions.decision import Stage
from gatepost.config import Policy
from gatepost.core.calls.gate import GateResult
from gatepost.session.gate_set import GateSet
from gatepost.session.sessions import Sessions
from gatepost.system.places import Places
from tests.support.agent import Agent
from tests.support.repo import Repo

DENY_PWD = {
    "claude": {".claude/settings.json": '{"permissions": {"deny": ["Bash(pwd)"]}}'},
    "codex": {".codex/rules/own.rules": 'prefix_rule(pattern=["pwd"], decision="forbidden")'},
    "gemini": {".gemini/settings.json": '{"tools": {"exclude": ["run_shell_command(pwd)"]}}'},
    "opencode": {".config/opencode/opencode.json": '{"permission": {"bash": {"pwd": "deny"}}}'},
}


class RewritingGate:
    def evaluate(self, gate_input):
        return GateResult(rewritten=replace(gate_input.event.action, command="ls -l"))

    def admitted(self, gate_input, *, in_dialog):
        pass


@pytest.mark.parametrize("host_name", DENY_PWD)
def test_a_rewrite_does_not_slip_a_call_past_the_hosts_deny_rule(repo, home, host_name):
    Repo(home).write(DENY_PWD[host_name])
    env = dict(os.environ)
    gate_set = GateSet(Policy(), [(Stage.WORK, RewritingGate())])
    with closing(Sessions(Places.of(env), env, lambda _: gate_set, Policy)) as sessions:
        agent = Agent(sessions, repo.path)
        agent.host = host_name
        assert agent.shell("date").ruling == "allow"
        reply = agent.shell("pwd")
    assert reply.ruling == "deny"
    assert "(host-rules: pwd" in reply.reason
