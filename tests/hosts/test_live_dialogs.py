"""With a person at the host's own interface."""

import json
from contextlib import contextmanager

import pytest

from tests.support.cli import gatepost
from tests.support.repo import Repo
from tests.support.screen import screen

pytestmark = pytest.mark.live
STARTS = {
    "claude": (["--permission-mode", "manual"], "auto ·"),
    "pi": ([], "auto ·"),
    "gemini": (["--yolo"], "Type your message"),
}


@pytest.mark.parametrize("name", STARTS)
def test_an_ask_opens_the_hosts_dialog_and_the_slash_command_switches_the_mode(live, repo, home, name):
    host, (options, ready) = live(name), STARTS[name]
    Repo(home).write({".config/gatepost/config.toml": '[rules]\nask = ["touch ask*"]\n'})
    if name == "claude":
        trusted = {"projects": {str(repo.path): {"hasTrustDialogAccepted": True}}}
        (home / ".claude.json").write_text(json.dumps(json.loads((home / ".claude.json").read_text()) | trusted))
    gatepost("install", name)
    host.model.script(host.shell("touch asked"), "All finished.")
    with screen(repo.path, name, *options) as terminal:
        terminal.expect(ready)
        terminal.say("Go on", until=lambda: host.model.requests)
        terminal.expect("touch ask*")
        assert not (repo.path / "asked").exists()
        terminal.press_until("Enter", (repo.path / "asked").exists)
        terminal.expect("All finished.")
        terminal.say("/gatepost manual", until=lambda: "every change asks" in terminal.text)
        assert "manual" in repo.gatepost("mode").stdout
    assert len(host.model.requests) == 2


@contextmanager
def trusting_codex(repo, home):
    config = home / ".codex/config.toml"
    trusted = f'\n[projects."{repo.path}"]\ntrust_level = "trusted"\n'
    config.write_text(config.read_text().replace("gpt-5.5", "scripted") + trusted)
    gatepost("install", "codex")
    with screen(repo.path, "codex", "--disable", "daemon_auto_start", "--sandbox", "danger-full-access") as terminal:
        terminal.expect("Trust all")
        terminal.choose("Trust all", until=lambda: "trusted_hash" in config.read_text())
        terminal.expect("? for shortcuts")
        yield terminal


def test_codex_runs_the_hooks_once_they_are_trusted_and_its_plan_mode_is_followed(live, repo, home):
    codex = live("codex")
    codex.model.script("Ready.", codex.shell("touch planned"), "All finished.")
    with trusting_codex(repo, home) as terminal:
        # Codex forgets a mode that is chosen before its session has started.
        terminal.say("Hello", until=lambda: codex.model.requests)
        terminal.expect("Worked for")
        terminal.say("/plan Go on", until=lambda: len(codex.model.requests) > 1)
        terminal.expect("All finished.")
    assert not (repo.path / "planned").exists()
    assert "Gatepost" in codex.model.requests[-1].turns[-1]["output"]
    assert "loads the hooks and trusts them" in repo.gatepost("doctor").stdout


def test_codex_puts_an_ask_to_the_person_through_our_ask_tool(live, repo, home):
    codex = live("codex")
    Repo(home).write({".config/gatepost/config.toml": '[rules]\nask = ["touch ask*"]\n'})
    call = codex.shell("touch asked")
    codex.model.script(call, codex.mcp("gatepost", "ask", {"id": 1}), call, "All finished.")
    with trusting_codex(repo, home) as terminal:
        terminal.say("Go on", until=lambda: codex.model.requests)
        terminal.expect("yes, once")
        assert not (repo.path / "asked").exists()
        terminal.choose("yes, once", until=(repo.path / "asked").exists)


def test_opencode_switches_the_mode_and_can_be_sent_back_to_work(live, repo):
    opencode = live("opencode")
    repo.govern('[checks]\ntest = "true"\n')
    gatepost("install", "opencode")
    opening = opencode.mcp("gatepost", "work_open", {"title": "Add a file", "depth": "direct-change"})
    opencode.model.script(opening, opencode.write(repo.path / "new", "x\n"), "Written.", "All finished.")
    with screen(repo.path, "opencode") as terminal:
        terminal.expect("Ask anything")
        terminal.say("Go on", until=lambda: opencode.model.requests)
        terminal.expect("All finished.")
        assert "has unverified changes" in opencode.model.requests[-1].prompts
        terminal.say("/gatepost manual", until=lambda: "every change asks" in opencode.model.heard)
        assert "manual" in repo.gatepost("mode").stdout
