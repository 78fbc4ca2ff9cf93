"""`verdicts --replay --transcripts`: what the gate would have said to a host's past sessions."""

import json

import pytest

from tests.support.cli import gatepost
from tests.support.repo import Repo

REPLAY = ("verdicts", "--replay", "--transcripts")


def write_transcript(home, directory, *commands, ending="\n"):
    lines = ["not JSON"]
    for number, command in enumerate(commands):
        call = {
            "type": "tool_use",
            "id": f"t{number}",
            "name": "Bash",
            "input": {"command": command},
        }
        lines.append(json.dumps({"cwd": str(directory), "message": {"content": [call]}}))
    Repo(home).write({".claude/projects/shop/one.jsonl": ending.join(lines).encode()})


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_it_shows_what_would_have_asked_with_the_rules_that_would_spare_it(repo, home, ending):
    commands = ["ls", "acme build a", "acme build b", "git push --force origin main"]
    write_transcript(home, repo.path, *commands, ending=ending)
    shown = gatepost(*REPLAY).stdout
    assert "3 of 4 past calls" in shown
    assert "ask  git push --force origin main" in shown
    assert '"acme build *"' in shown
    assert '"git ' not in shown


def test_a_credential_in_a_transcript_is_not_shown(repo, home):
    write_transcript(home, repo.path, *["acme login ghp_" + "a" * 36] * 2)
    result = gatepost(*REPLAY, "--json")
    assert result.json["stopped"][0]["calls"] == 2
    assert "ghp_" not in result.stdout


def test_calls_in_a_folder_that_is_gone_are_counted_and_left_out(tmp_path, home):
    write_transcript(home, tmp_path / "gone", "acme build")
    assert "Left out: 1 call" in gatepost(*REPLAY).stdout


def test_an_agent_may_not_read_the_transcripts(agent):
    assert agent.shell("gatepost verdicts --replay --transcripts").ruling == "deny"


@pytest.mark.live
def test_each_hosts_own_record_of_a_session_is_read(host, repo):
    host.run(repo.path, host.shell("ls"), host.shell("acme build"))
    result = gatepost(*REPLAY, "--json").json
    assert result["replayed"] == 2
    assert [(stop["host"], stop["subject"]) for stop in result["stopped"]] == [
        (host.name, "acme build")
    ]
