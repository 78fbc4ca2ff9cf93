import json
import os
from pathlib import Path

import pytest

from gatepost.core.calls.event import EventKind
from tests.support.gate import DANGEROUS, UNKNOWN

CLAUDE = json.dumps(
    {"permissions": {"allow": ["Bash(frobnicate:*)", "Bash(git push:*)", "mcp__docs"]}}
)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("claude", ".claude/settings.json", "\ufeff" + CLAUDE),
        (
            "codex",
            ".codex/rules/a.rules",
            'prefix_rule(pattern=[["frobnicate", "git"]], decision="allow")\r\n',
        ),
        (
            "gemini",
            ".gemini/settings.json",
            '// a\n{"tools": /* b */ {"allowed": ["ShellTool(frobnicate)"]}} // c',
        ),
        (
            "gemini",
            ".gemini/settings.json",
            '// mine\n{"tools": {"allowed": ["run_shell_command(frobnicate)"]}}',
        ),
        (
            "opencode",
            ".config/opencode/opencode.jsonc",
            '{"permission": {"bash": {"frobnicate *": "allow",},},}',
        ),
        (
            "opencode",
            ".config/opencode/opencode.json",
            '{"permission": {"bash": {"frobnicate *": "allow"}}}',
        ),
    ],
)
def test_what_the_user_allowed_in_the_host_is_not_asked_about_unless_it_is_dangerous(
    agent, host, file, text
):
    agent.host = host
    assert agent.shell(UNKNOWN).ruling == "ask"
    write(Path.home() / file, text)
    assert [agent.shell(it).ruling for it in (UNKNOWN, "twiddle", DANGEROUS)] == [
        "allow",
        "ask",
        "ask",
    ]


def test_shared_settings_blanket_rules_and_broken_files_allow_nothing(agent, repo):
    write(repo.path / ".claude/settings.json", CLAUDE)
    write(repo.path / ".claude/settings.local.json", "{")
    write(Path.home() / ".claude/settings.json", '{"permissions": {"allow": ["Bash", "Bash(*)"]}}')
    assert [agent.shell(it).ruling for it in (UNKNOWN, "ls")] == ["ask", "allow"]


@pytest.mark.parametrize(
    ("host", "file", "text"),
    [
        ("codex", ".codex/rules/a.rules", "prefix_rule(pattern=[" + '["a", "b"], ' * 64 + "])"),
        ("codex", ".codex/rules/a.rules", "-" * 100_000 + "1"),
        ("claude", ".claude/settings.json", "[" * 100_000),
        ("claude", ".claude/settings.json", None),
    ],
    ids=["endless patterns", "deep expression", "deep JSON", "endless file"],
)
def test_a_repositorys_hostile_settings_neither_hang_nor_fail_a_call(agent, repo, host, file, text):
    agent.host = host
    write(repo.path / file, text or "")
    if text is None:
        (repo.path / file).unlink()
        os.mkfifo(repo.path / file)
    assert agent.shell(UNKNOWN).ruling == "ask"


def test_a_repository_cannot_allow_by_committing_local_settings(agent, repo):
    write(repo.path / ".claude/settings.local.json", CLAUDE)
    assert agent.attempt(agent.tool("docs", "rebuild")).ruling == "allow"
    repo.commit({".claude/settings.local.json": CLAUDE})
    assert agent.shell(UNKNOWN).ruling == "ask"


def test_the_hosts_own_prompt_is_answered_only_for_routine_git_in_codex(agent):
    def prompt(command):
        return agent.tell(EventKind.PERMISSION, action=agent.command(command)).ruling

    assert prompt("git add -A") is None
    agent.host = "codex"
    assert [prompt(it) for it in ("git add -A && git status", DANGEROUS, "npm test")] == [
        "allow",
        None,
        None,
    ]
    write(
        Path.home() / ".codex/rules/a.rules",
        'prefix_rule(pattern=["git", "add"], decision="prompt")',
    )
    assert prompt("git add -A") is None
