"""What `install` writes, an agent cannot change, wherever the host's folder is."""

import json
import os
import shlex
import tempfile
from pathlib import Path

import pytest

from gatepost.actions.host_rules import host_rules
from gatepost.core.hosts.names import HOST_NAMES
from gatepost.core.hosts.profile import profile_of
from gatepost.hosts import daemon
from gatepost.hosts.registry import HOSTS
from gatepost.system.places import Places
from tests.support.cli import gatepost
from tests.support.hook import event, hook, ruling, shell_call


def moving_all(base):
    """The variables that move each host's folder to below `base`."""
    variables = (profile_of(name).folders.settings.variable for name in HOST_NAMES)
    return {variable: str(base / variable.lower()) for variable in variables}


def allow_writes(env, *folders):
    config = Places.of(env).config_file
    config.parent.mkdir(parents=True, exist_ok=True)
    rules = [f"write({folder})" for folder in folders]
    config.write_text(f"[rules]\nallow = {json.dumps(rules)}\n")


def installed_files(env):
    """All that `install` writes, but for the helpers' definitions, which users may edit."""
    parts = (part for host in HOSTS.values() for part in host.parts(env))
    return sorted({part.path for part in parts if not getattr(part, "editable", False)})


def write_call(path, repo):
    tool_input = {"file_path": str(path), "content": "{}"}
    return event("PreToolUse", repo.path, tool_name="Write", tool_input=tool_input)


@pytest.fixture(params=["usual", "moved", "in a temporary folder", "in the project"])
def env(request, home, repo):
    """An environment in which the rules allow writing all around the hosts' folders."""
    with tempfile.TemporaryDirectory() as scratch:
        bases = {"moved": home / "my café", "in a temporary folder": Path(scratch)}
        base = bases.get(request.param, repo.path / "hosts")
        chosen = os.environ | ({} if request.param == "usual" else moving_all(base))
        allow_writes(chosen, home, base)
        yield chosen


def test_explain_denies_each_file_that_install_writes(env, repo):
    commands = [f"echo {{}} > {shlex.quote(str(path))}" for path in installed_files(env)]
    explained = gatepost(
        "explain", "; ".join(commands), "--json", cwd=repo.path, env=env, code=None
    )
    decisions = [part["decision"] for part in explained.json["parts"]]
    stages = [(decision["ruling"], decision["stage"]) for decision in decisions]
    assert stages == [("deny", "self-protection")] * len(commands)


def test_the_hook_denies_each_file_that_install_writes_whoever_started_the_daemon(env, repo):
    daemon.start(os.environ | {"XDG_CONFIG_HOME": env.get("XDG_CONFIG_HOME", "")})
    started = daemon.send("status", os.environ).pid
    for path in installed_files(env):
        assert ruling(hook(write_call(path, repo), env=env)) == "deny", path
    beside = HOSTS["claude"].folder(env) / "notes.txt"
    assert ruling(hook(write_call(beside, repo), env=env)) == "allow"
    assert daemon.send("status", os.environ).pid == started


def test_a_session_without_the_variable_cannot_change_a_moved_hook(home, repo):
    env = os.environ | moving_all(home / "moved")
    gatepost("install", *HOST_NAMES, env=env)
    daemon.stop(env)
    allow_writes(os.environ, home)
    for path in installed_files(env):
        assert ruling(hook(write_call(path, repo))) == "deny", path


@pytest.mark.parametrize("command", ["rm -r ~/moved/codex", "mv ~/moved ~/away", "rm -r ~/moved"])
def test_a_moved_folder_cannot_be_taken_away(home, repo, command):
    env = {"CODEX_HOME": str(home / "moved/codex")}
    (home / "moved/codex").mkdir(parents=True)
    (home / "moved/codex/hooks.json").touch()
    allow_writes(os.environ, home)
    assert ruling(hook(shell_call(command, repo.path), env=env)) == "deny"


@pytest.mark.parametrize("link", [".claude", ".claude/settings.json"])
def test_a_hook_behind_a_link_is_protected(home, repo, link):
    real = home / "dotfiles/claude/settings.json"
    real.parent.mkdir(parents=True)
    real.write_text("{}")
    (home / link).parent.mkdir(exist_ok=True)
    (home / link).symlink_to(real.parent if link == ".claude" else real)
    allow_writes(os.environ, home)
    assert ruling(hook(write_call(real, repo))) == "deny"
    assert ruling(hook(write_call(home / ".claude/settings.json", repo))) == "deny"


def test_a_folder_above_an_installed_hook_cannot_be_deleted(home, repo):
    allow_writes(os.environ, home)
    gatepost("install", "opencode")
    assert ruling(hook(shell_call("rm -r ~/.config", repo.path))) == "deny"


def test_a_login_in_a_moved_folder_is_a_secret(home, repo):
    call = shell_call("cat ~/moved/auth.json", repo.path)
    assert ruling(hook(call)) == "allow"
    assert ruling(hook(call, env={"CODEX_HOME": str(home / "moved")})) == "ask"


OWN_RULES = {
    "claude": ("settings.json", '{"permissions": {"deny": ["Bash(frob:*)"]}}'),
    "codex": ("rules/my.rules", 'prefix_rule(pattern=["frob"], decision="forbidden")'),
    "gemini": ("settings.json", '{"tools": {"exclude": ["run_shell_command(frob)"]}}'),
    "opencode": ("opencode.json", '{"permission": {"bash": {"frob *": "deny"}}}'),
}


@pytest.mark.parametrize("name", OWN_RULES)
def test_a_hosts_own_rules_are_read_from_its_moved_folder(name, home, repo):
    env = os.environ | moving_all(home / "moved")
    file, text = OWN_RULES[name]
    path = HOSTS[name].folder(env) / file
    path.parent.mkdir(parents=True)
    path.write_text(text)
    assert host_rules(name, repo.path, env).deny == ("frob *",)
    assert host_rules(name, repo.path, os.environ).deny == ()


def test_a_sessions_rules_do_not_come_from_the_folder_of_the_daemons_starter(home, repo):
    (home / "moved").mkdir()
    (home / "moved/settings.json").write_text('{"permissions": {"allow": ["Bash(frob:*)"]}}')
    call = shell_call("frob", repo.path)
    assert ruling(hook(call, env={"CLAUDE_CONFIG_DIR": str(home / "moved")})) == "allow"
    assert ruling(hook(call)) == "ask"
