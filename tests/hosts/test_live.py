"""Each claim about a host, seen in the host itself."""

import json
import os
import signal
import threading

import pytest

from gatepost.core.calls.mode import Mode
from gatepost.hosts import daemon
from gatepost.hosts.gating import gated
from tests.support.cli import gatepost, wait_for
from tests.support.live_hosts import TOOLS
from tests.support.model import Call
from tests.support.repo import Repo

pytestmark = pytest.mark.live
POLICY = '[rules]\nask = ["touch ask*"]\ndeny = ["touch deni*"]\n'
PI_PACKAGES = {
    "permissions": TOOLS / "pi-permission-system/node_modules/@gotgenes/pi-permission-system",
    "subagents": TOOLS / "pi-subagents/node_modules/pi-subagents",
}


@pytest.fixture(autouse=True)
def _policy(home):
    Repo(home).write({".config/gatepost/config.toml": POLICY})
    os.environ["GATEPOST_DEBUG"] = str(home / "debug.jsonl")


def made(repo):
    return {file.name for file in repo.path.iterdir() if file.is_file()} - {"README.md"}


def events(home, moment):
    lines = map(json.loads, (home / "debug.jsonl").read_text().splitlines())
    return [line for line in lines if line["moment"] == moment]


def test_allow_deny_and_an_ask_with_nobody_there(host, repo, home):
    gatepost("install", host.name)
    calls = [host.shell(f"touch {name}") for name in ("allowed", "denied", "asked")]
    ran = host.run(
        repo.path,
        *calls,
        host.write(repo.path / "written", "x\n"),
        host.write(home / ".bashrc", "x\n"),
    )
    assert made(repo) == {"allowed", "written"}, ran.text
    assert not (home / ".bashrc").exists()
    assert "touch deni*" in host.model.heard
    assert "gatepost asks allow 1" in host.model.heard
    assert [len(events(home, kind)) for kind in ("session-start", "request", "turn-end")] == [
        1,
        1,
        1,
    ]


def test_a_call_is_refused_when_the_daemon_dies_and_the_next_one_brings_it_back(host, repo, home):
    Repo(home).write({".config/gatepost/config.toml": POLICY + "[actions]\nwait = 90\n"})
    gatepost("install", host.name)

    def kill_while_it_decides():
        wait_for(lambda: "touch asked" in repo.gatepost("asks").stdout, 200)
        os.kill(daemon.send("status", os.environ).pid, signal.SIGKILL)

    def ask(_):
        threading.Thread(target=kill_while_it_decides, daemon=True).start()
        return host.shell("touch asked")

    ran = host.run(repo.path, ask, host.shell("touch afterwards"))
    assert made(repo) == {"afterwards"}, ran.text
    assert "its daemon died" in host.model.heard


def test_a_helpers_calls_are_gated_and_its_task_is_no_request(host, repo, home):
    gatepost("install", host.name)
    finished = threading.Event()

    def finish(_):
        finished.set()
        return (
            Call("complete_task", {"result": {"response": "Done."}})
            if host.name == "gemini"
            else "Done."
        )

    host.model.script(
        host.shell("touch denied"), host.shell("touch allowed"), finish, when="THE TASK"
    )
    options = ["--extension", str(PI_PACKAGES["subagents"])] if host.name == "pi" else []
    ran = host.run(
        repo.path, host.spawn("THE TASK"), lambda _: str(finished.wait(120)), options=options
    )
    assert made(repo) == {"allowed"}, ran.text
    assert "touch deni*" in host.model.heard
    assert len(events(home, "request")) == 1
    spawn, *inside = events(home, "before-call")
    assert {call["session"] for call in inside} == {spawn["session"]}
    assert host.name == "gemini" or all(call["helper"] for call in inside)


def test_our_tools_are_registered_and_know_the_session_that_calls_them(host, repo):
    gatepost("install", host.name)
    tighten = host.mcp("gatepost", "mode", {"mode": "plan"})
    ran = host.run(repo.path, host.shell("touch before"), tighten, host.shell("touch after"))
    assert made(repo) == {"before"}, ran.text


@pytest.mark.parametrize("installed", [False, True])
def test_a_headless_run_is_gated_once_whether_or_not_hooks_are_installed(
    host, repo, home, tmp_path, installed
):
    if installed:
        gatepost("install", host.name)
    with gated(host.name, dict(os.environ), tmp_path) as gating:
        options = [argument for argument in gating.arguments if argument not in host.headless]
        calls = host.shell("touch allowed"), host.shell("touch denied")
        ran = host.run(repo.path, *calls, options=options, env=dict(gating.variables))
    assert made(repo) == {"allowed"}, ran.text
    assert len(events(home, "before-call")) == 2


def test_doctor_sees_the_hooks_fire_without_calling_a_model(host, repo):
    gatepost("install", host.name)
    found = [
        finding
        for finding in repo.gatepost("doctor", "--json", code=None).json["findings"]
        if finding["subject"] == host.name
    ]
    if host.name == "codex":
        assert "not trusted" in found[-1]["message"]
    else:
        assert "was started, and its hook reached the daemon" in found[0]["message"]
    assert host.model.requests == []


def test_pi_obeys_its_permission_system_as_well(live, repo, home):
    pi = live("pi")
    gatepost("install", "pi")
    rules = {"permission": {"*": "allow", "bash": {"*": "allow", "touch theirs": "deny"}}}
    Repo(home).write({".pi/agent/extensions/pi-permission-system/config.json": json.dumps(rules)})
    calls = (pi.shell(f"touch {name}") for name in ("theirs", "denied", "allowed"))
    ran = pi.run(repo.path, *calls, options=["--extension", str(PI_PACKAGES["permissions"])])
    assert made(repo) == {"allowed"}, ran.text


def test_codex_gets_no_bare_shell_to_type_into(live, repo):
    codex = live("codex")
    gatepost("install", "codex")
    codex.run(repo.path, Call("exec_command", {"cmd": "sh", "tty": True, "yield_time_ms": 250}))
    assert "gatepost asks allow" in codex.model.heard


def test_a_pi_helper_in_the_background_is_gated_as_part_of_its_parents_session(live, repo, home):
    pi = live("pi")
    gatepost("install", "pi")
    spawn = pi.spawn("THE TASK")
    spawn.input["async"] = True
    pi.model.script(pi.shell("touch denied"), pi.shell("touch allowed"), when="THE TASK")
    options = ["--extension", str(PI_PACKAGES["subagents"])]
    pi.run(
        repo.path,
        spawn,
        lambda _: str(wait_for(lambda: events(home, "helper-stop"), 100)),
        options=options,
    )
    assert made(repo) == {"allowed"}
    assert len(calls := events(home, "before-call")) == 3
    assert len({call["session"] for call in calls}) == 1


def test_context_reaches_the_model_and_being_sent_back_to_work_is_no_request(host, repo, home):
    repo.govern('[checks]\ntest = "true"\n[work]\nopen = "explicit"\n')
    gatepost("install", host.name)
    opening = host.mcp("gatepost", "work_open", {"title": "Add a file", "depth": "direct-change"})
    ran = host.run(repo.path, opening, host.write(repo.path / "new", "x\n"))
    assert "new" in made(repo), ran.text
    assert Mode.AUTO.meaning in host.model.requests[0].text
    assert len(events(home, "request")) == 1
    assert events(home, "turn-end")[0]["reply"]["ruling"] == "deny"
    if host.name != "opencode":  # `opencode run` ends without waiting to hear
        assert "has unverified changes" in host.model.requests[-1].text
        assert len(events(home, "turn-end")) == 2


def test_the_notice_of_a_finished_background_command_is_no_request(live, repo, home):
    claude = live("claude")
    gatepost("install", "claude")
    background = Call("Bash", {"command": "touch allowed", "run_in_background": True})

    def until_notified(request):
        if "<task-id>" in str(request.turns):
            return "Done."
        claude.model.script(until_notified)
        return claude.shell("ls")

    claude.run(repo.path, background, until_notified)
    assert made(repo) == {"allowed"}
    assert len(events(home, "request")) == 1
