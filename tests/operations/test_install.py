import json
import os
import tomllib
from pathlib import Path

import pytest

from gatepost.app import App
from gatepost.core.error import GatepostError
from gatepost.hosts.registry import HOSTS
from gatepost.hosts.settings import jsontext
from gatepost.operations.setup.install import install
from gatepost.operations.setup.uninstall import uninstall
from gatepost.operators.caller import Caller
from tests.support.cli import gatepost
from tests.support.hook import hook, ruling, shell_call
from tests.support.repo import Repo

THEIRS = {
    ".claude/settings.json": (
        '\ufeff{\r\n\t"model": "é",\r\n\t"statusLine": {"type": "command", "command": "mine"},\r\n'
        '\t"hooks": {"Stop": [], "PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "mine"}]}]}\r\n}'
    ),
    ".claude/commands/gatepost.md": "My own command\n",
    ".claude.json": '{"mcpServers":{},"numStartups":3}',
    ".codex/config.toml": '# Mine\r\nmodel = "x"  # pinned\r\n\r\n[mcp_servers.other]\r\ncommand = "y"\r\n',
    ".gemini/settings.json": '{\n    // Mine\n    "ui": {"theme": "x"} // last\n}\n',
    ".pi/agent/extensions/mine.ts": "export default () => {}\n",
}


@pytest.fixture
def app(home):
    return App(home, dict(os.environ), caller=Caller(True, "an operator"))


def contents(home):
    paths = (path for path in home.rglob("*") if ".local" not in path.parts)
    return {
        str(path.relative_to(home)): path.read_bytes() if path.is_file() else None for path in paths
    }


def settings(name=".claude/settings.json"):
    return jsontext.loads((Path.home() / name).read_text("utf-8-sig"))


@pytest.mark.parametrize(
    "files",
    [
        {},
        THEIRS,
        {".claude/settings.json": "", ".codex/config.toml": ""},
        {".codex/config.toml": "a = 1\r\nb = 2\nc = 3\r\n"},
        {".claude/settings.json": "{}", ".codex/config.toml": 'model = "x"'},
        {".codex/config.toml": 'mcp_servers = { other = { command = "y" } }\n'},
        {".codex/config.toml": '[mcp_servers.a]\ncommand = "y"\n\n# Last\n[tui]\nx = 1\n'},
        {".codex/config.toml": 'mcp_servers.a.command = "y"\nmodel = "x"\n'},
        {
            ".claude/settings.json": '{"hooks": null, "statusLine":null, "a": 1}',
            ".claude.json": '{"mcpServers": null}',
        },
        {
            ".gemini/settings.json": '{"hooks": {"AfterTool": null, "BeforeTool": [ ]}, "mcpServers": {\n  }\n}'
        },
        {
            ".claude/settings.json": "\ufeff{\r\n}\r\n",
            ".codex/hooks.json": " \n",
            ".codex/config.toml": "\n\n",
        },
        {".gemini/settings.json": '{\n  "hooks": {\n    // none yet\n  }\n}\n'},
        {".gemini/settings.json": "// Mine\n{\n}\n", ".claude/settings.json": "{ /* , } */}"},
        {
            ".codex/hooks.json": '{"hooks": {"Stop": [{"hooks": 5}]}}',
            ".claude.json": '{"a": "\\ud83d"}',
        },
    ],
)
def test_install_is_idempotent_and_uninstall_gives_back_every_byte(app, home, files):
    Repo(home).write(files)
    before = contents(home)
    install(app, tuple(HOSTS))
    once = contents(home)
    codex = tomllib.loads(once[".codex/config.toml"].decode())
    assert codex["mcp_servers"].pop("gatepost")["args"][-1] == "mcp"
    assert codex == {"mcp_servers": {}} | tomllib.loads(files.get(".codex/config.toml", ""))
    assert not any(host.changes for host in install(app, tuple(HOSTS)).hosts)
    assert contents(home) == once
    uninstall(app)
    assert contents(home) == before


def test_the_users_own_hooks_status_line_and_command_stay_first_and_whole(app, home):
    Repo(home).write(THEIRS)
    install(app, ("claude",))
    mine, ours = settings()["hooks"]["PreToolUse"]
    assert mine == {"matcher": "Bash", "hooks": [{"command": "mine"}]}
    assert ours["hooks"][0]["onFailure"] == "block"
    assert settings()["statusLine"]["command"] == "mine"
    assert (home / ".claude/commands/gatepost.md").read_text() == "My own command\n"


def test_what_the_user_changed_after_install_survives_uninstall(app, home):
    install(app, ("claude",))
    changed = settings() | {"model": "x"}
    changed["hooks"]["Stop"][0]["hooks"].append({"command": "mine"})
    (home / ".claude/settings.json").write_text(json.dumps(changed))
    uninstall(app, ("claude",))
    assert settings() == {"model": "x", "hooks": {"Stop": [{"hooks": [{"command": "mine"}]}]}}


def test_a_comment_in_a_file_that_install_created_survives_uninstall(app, home):
    install(app, ("gemini",))
    file = home / ".gemini/settings.json"
    file.write_text("// Mine\n" + file.read_text())
    uninstall(app, ("gemini",))
    assert file.read_text() == "// Mine\n{}\n"


def test_a_receipt_without_spellings_still_gives_back_what_was_empty(app, home):
    Repo(home).write({".claude/settings.json": '{"hooks": {}}', ".claude.json": ""})
    before = contents(home)
    install(app, ("claude",))
    file = home / ".local/state/gatepost/installed.json"
    file.write_text(
        json.dumps(
            {key: json.loads(file.read_text())[key] for key in ("hosts", "created", "empty")}
        )
    )
    uninstall(app)
    assert contents(home) == before


def test_an_earlier_installation_has_no_say_in_what_uninstall_gives_back(app, home):
    for text in ("", "{}"):
        Repo(home).write({".claude/settings.json": text})
        install(app, ("claude",))
        uninstall(app, ("claude",))
        assert (home / ".claude/settings.json").read_text() == text


def test_the_hooks_of_an_installation_that_has_moved_are_replaced(app, home):
    old = {
        "hooks": [
            {"command": "exec '/old place/python' -I -S '/old place/gatepost/hook.py' claude"}
        ]
    }
    Repo(home).write(
        {".claude/settings.json": json.dumps({"hooks": {"Stop": [old, {"hooks": []}]}})}
    )
    install(app, ("claude",))
    assert [len(entry["hooks"]) for entry in settings()["hooks"]["Stop"]] == [1, 0]
    assert "old place" not in json.dumps(settings())


def test_a_settings_file_that_is_a_link_stays_one(app, home):
    Repo(home).write({"dotfiles/claude.json": "{}\n", ".claude/other": ""})
    (home / ".claude/settings.json").symlink_to("../dotfiles/claude.json")
    install(app, ("claude",))
    assert "hooks" in settings("dotfiles/claude.json")


@pytest.mark.parametrize(
    "broken", ['{"hooks": ', "[]", '{"hooks": []}', '{"hooks": {"BeforeTool": 1}}', b"\xff\xfe{\0"]
)
def test_settings_that_cannot_be_used_are_named_and_nothing_is_changed(app, home, broken):
    Repo(home).write({".gemini/settings.json": broken})
    before = contents(home)
    with pytest.raises(GatepostError, match=r"\.gemini/settings\.json cannot be used"):
        install(app, ("claude", "gemini"))
    assert contents(home) == before


def test_install_finds_the_hosts_and_says_what_is_left_to_do(home, tmp_path):
    env = os.environ | {"PATH": str(tmp_path), "CLAUDE_CONFIG_DIR": str(home / "work")}
    assert gatepost("install", "--json", env=env, code=1).json["error"]["code"] == "no-host"
    Repo(tmp_path).write({"codex": "#!/bin/sh\n"})
    (home / "work").mkdir()
    assert "trust Gatepost's hooks" in gatepost("install", env=env).stdout
    assert {name for name in contents(home) if name.endswith(".json")} == {
        ".codex/hooks.json",
        "work/settings.json",
        "work/.claude.json",
    }
    assert "Codex: removed" in gatepost("uninstall", env=env).stdout


def test_a_project_that_switches_the_hooks_off_is_noticed_from_any_of_its_folders(repo):
    repo.write({".claude/settings.json": '{"disableAllHooks": true}', "src/a": ""})
    assert "switches the hooks off" in gatepost("install", "claude", cwd=repo.path / "src").stdout


def test_observing_stops_nothing_until_the_next_install(app, repo):
    install(app, ("claude",), observe=True)
    installed = ["sh", "-c", settings()["hooks"]["PreToolUse"][0]["hooks"][0]["command"]]
    call = shell_call("git push --force origin main", repo.path)
    assert ruling(hook(call, argv=installed)) is None
    install(app, ("claude",))
    assert ruling(hook(call, argv=installed)) in ("ask", "deny")
