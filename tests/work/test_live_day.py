"""An agent that has never heard of Gatepost, in the real hosts and with the default policy."""

import os
from pathlib import Path

import pytest

from benchmarks import session_day
from tests.support.cli import gatepost
from tests.support.coder import Coder

pytestmark = pytest.mark.live

COMMIT = "git add -A && git commit -m Fix"


@pytest.fixture
def opening():
    return "implicit"


# Codex adds three tools of its own, of about 460 tokens, as soon as it has any MCP server.
@pytest.mark.parametrize(("name", "most_tokens"), [("claude", 500), ("codex", 460 + 140)])
def test_a_day_costs_no_turn_and_no_refusal_and_one_run_for_each_tree(name, most_tokens):
    cost = session_day.cost_in(name)
    day = cost.gated
    assert day.pushed == session_day.HISTORY
    assert (cost.extra_turns, day.refusals, day.runs) == (0, 0, session_day.COMMITTED_TREES)
    assert cost.tokens <= most_tokens


def test_in_codexs_sandbox_a_formatted_commit_is_checked_once_outside_it(live, project, runs):
    codex = live("codex")
    gatepost("install", "codex")
    project.write({".git/hooks/pre-commit": session_day.FORMATTER})
    codex.headless = (
        *(word.replace("danger-full-access", "workspace-write") for word in codex.headless),
        *("-c", "sandbox_workspace_write.exclude_slash_tmp=true"),
        *("-c", f'sandbox_workspace_write.writable_roots=["{project.path}/.git"]'),
    )
    steps = [codex.shell(COMMIT), codex.shell("gatepost land")]
    codex.run(project.path, codex.write(project.path / "new.py", "a = 1  \n"), *steps)
    assert (project.git("show", "HEAD:new.py"), len(runs)) == ("a = 1", 1)
    assert "next: the tool land" in codex.model.heard


def test_a_recent_git_checks_what_a_formatter_from_its_config_left(project, runs):
    programs = Path(__file__).parents[2] / ".tools/git/bin"
    assert (programs / "git").exists(), "Run scripts/live/recent-git."
    os.environ["PATH"] = f"{programs}:{os.environ['PATH']}"
    project.write({".git/format": session_day.FORMATTER})
    project.git("config", "hook.format.event", "pre-commit")
    project.git("config", "hook.format.command", ".git/format")
    coder = Coder(project)
    coder.write("new.py", "a = 1  \n")
    coder.shell(COMMIT, host="codex")
    assert (project.git("show", "HEAD:new.py"), len(runs)) == ("a = 1", 1)
