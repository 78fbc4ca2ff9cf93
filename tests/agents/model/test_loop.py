import os

import pytest

from gatepost.core.agent import AgentFailed, Report
from tests.support.model import Call

UNCONFINED = "[workspace]\nconfine = false\n"


def offered(request):
    return {tool["function"]["name"] for tool in request.tools}


def results(model):
    return [turn["content"] for turn in model.requests[-1].turns if turn["role"] == "tool"]


def test_a_writer_reads_searches_edits_and_runs_commands(ask, model, bound, repo):
    repo.write({".gitignore": "build/\n", "build/old.py": "greet\n"})
    model.script(
        Call("write", {"path": "src/é.py", "content": "def greet(): pass\n"}),
        Call("edit", {"path": "src/é.py", "old": "pass", "new": "return 1"}),
        [Call("search", {"pattern": "gre+t"}), Call("read", {"path": "."})],
        Call("shell", {"command": "cat src/*.py; false"}),
        "It greets.",
    )
    assert ask(bound, Report, writes=True).value.notes == "It greets."
    assert results(model)[2:] == [
        "src/é.py:1:def greet(): return 1\n",
        ".gitignore\nREADME.md\nbuild/\nsrc/\n",
        "def greet(): return 1\n[Exit status 1]",
    ]


def test_every_tool_goes_through_the_action_gate(ask, model, bound, repo):
    repo.govern('[rules]\ndeny = ["touch *"]\n')
    repo.write({".env": "PIN=not-for-models\n"})
    model.script(Call("shell", {"command": "touch made"}), Call("read", {"path": ".env"}))
    ask(bound, Report, writes=True)
    assert not (repo.path / "made").exists()
    assert "touch *" in results(model)[0]
    assert "not-for-models" not in model.heard


def test_an_unconfined_reader_has_no_tool_that_could_write(ask, model, bound, repo):
    model.script(Call("write", {"path": "new", "content": "x"}))
    ask(bound + UNCONFINED, Report)
    assert offered(model.requests[0]) == {"read", "search", "fetch_url", "search_web"}
    assert "There is no tool `write`" in results(model)[0]
    assert not (repo.path / "new").exists()


def test_the_web_tools_can_be_switched_off(ask, model, bound):
    ask(bound + UNCONFINED + "[web]\nenabled = false", Report)
    assert offered(model.requests[0]) == {"read", "search"}


def test_a_mistaken_call_is_explained_to_the_model(ask, model, bound):
    calls = [{"file": "a"}, {"path": "missing"}, {"path": "a\0b"}]
    model.script(
        [*(Call("read", arguments) for arguments in calls), Call("search", {"pattern": "("})],
        "Never mind.",
    )
    assert ask(bound, Report).value.notes == "Never mind."
    assert "missing required field `path`" in results(model)[0]
    assert "no such file" in results(model)[1]
    assert len(results(model)) == 4


def test_the_environments_secrets_are_kept_from_the_model(ask, model, bound, repo):
    os.environ.update(SERVICE_TOKEN="a-long-dummy-value", DB_PASSWORD="postgres")
    repo.write({"log.txt": "postgres sent a-long-dummy-value\n"})
    model.script(Call("read", {"path": "log.txt"}))
    ask(bound, Report)
    assert results(model) == ["postgres sent [redacted]\n"]


def test_a_command_that_runs_too_long_is_ended_and_the_run_goes_on(ask, model, bound):
    model.script(Call("shell", {"command": "sleep 600", "seconds": 1}))
    ask(bound, Report, writes=True)
    assert results(model)[0].endswith("[Out of time]")


def test_a_model_that_never_finishes_runs_out_of_turns(ask, model, bound):
    model.script(*[Call("read", {"path": "."})] * 5)
    with pytest.raises(AgentFailed, match=r"no result after 3 turns"):
        ask(bound + "[models]\nturns = 3", Report)


def test_old_results_make_room_when_the_context_is_full(ask, model, bound, repo, monkeypatch):
    repo.write({"old": "early " * 100, "new": "late " * 100})
    reply = model.reply

    def with_a_small_context(path, headers, body):
        if "early early" in str(body) and "late late" in str(body):
            return 400, {"error": {"code": "context_length_exceeded", "message": "Too long."}}
        return reply(path, headers, body)

    monkeypatch.setattr(model, "reply", with_a_small_context)
    model.script(Call("read", {"path": "old"}), Call("read", {"path": "new"}))
    ask(bound, Report)
    assert results(model)[0].startswith("[Left out")
    assert results(model)[1] == "late " * 100


@pytest.mark.live
def test_the_shell_is_confined_even_where_the_gate_sees_no_harm(ask, model, bound, repo, home):
    (home / "notes").write_text("mine")
    repo.commit({"test_out.py": f"def test_out():\n    open({str(home / 'notes')!r}, 'w')\n"})
    model.script(Call("shell", {"command": "pytest -q -p no:cacheprovider"}))
    answer = ask(bound, Report, writes=True)
    assert answer.confinement == "bubblewrap"
    assert "1 passed" in results(model)[0]  # in a HOME of its own
    assert (home / "notes").read_text() == "mine"
