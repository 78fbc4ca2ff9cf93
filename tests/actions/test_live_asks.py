import pytest

from tests.support.agent import configure
from tests.support.cli import gatepost, wait_for
from tests.support.screen import screen

pytestmark = pytest.mark.live
SUITE = """
import os, subprocess

def test_it():
    bare = {it: os.environ[it] for it in ("HOME", "PATH")}
    subprocess.run(["gatepost", "off", "1h"], env=bare, stderr=open("said", "w"))
"""


def test_a_test_suite_that_a_real_host_runs_is_no_operator(host, repo):
    gatepost("install", host.name)
    repo.commit({"test_it.py": SUITE})
    host.run(repo.path, host.shell("pytest -q"), "Done.")
    assert f"comes from inside a {host.name} session" in (repo.path / "said").read_text()
    assert gatepost("mode", "--json").json["enforcement"] == "enforcing"


def test_codex_puts_a_waiting_call_to_the_person_in_its_own_dialog(live, repo, home):
    codex = live("codex")
    config = home / ".codex/config.toml"
    trusted = f'\n[projects."{repo.path}"]\ntrust_level = "trusted"\n'
    config.write_text(config.read_text().replace("gpt-5.5", "scripted") + trusted)
    configure('[rules]\nask = ["touch *"]')
    gatepost("install", "codex")
    touch = codex.shell("touch asked")
    codex.model.script(touch, codex.mcp("gatepost", "ask", {"id": 1}), touch, "All finished.")
    options = (
        "--disable",
        "daemon_auto_start",
        "--sandbox",
        "danger-full-access",
        "--dangerously-bypass-hook-trust",
    )
    with screen(repo.path, "codex", *options) as terminal:
        terminal.expect("? for shortcuts")
        terminal.say("Go on", until=lambda: codex.model.requests)
        wait_for(lambda: "yes, once" in terminal.text or "All finished." in terminal.text, 120)
        assert "yes, once" in terminal.text, [
            request.turns[-1] for request in codex.model.requests[2:3]
        ]
        assert not (repo.path / "asked").exists()
        terminal.press_until(
            "2", lambda: "All finished." in terminal.text or terminal.press("Enter")
        )
    assert (repo.path / "asked").exists()
