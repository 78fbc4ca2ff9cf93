import json

import pytest
from msgspec.structs import replace

from gatepost.core.calls.event import Reply, Ruling
from gatepost.core.calls.origin import Origin
from gatepost.hosts.payload import parse
from gatepost.hosts.registry import HOSTS
from tests.support.hook import event, shell_call


def answer(name, sent, ruling=None, rewrite=None, **fields):
    host = HOSTS[name]
    payload = parse(json.dumps(sent).encode())
    heard = host.event(payload, Origin())
    rewritten = rewrite and replace(heard.action, **rewrite)
    return host.answer(payload, heard, Reply(ruling=ruling, rewritten=rewritten, **fields))


def specific(*args, **fields):
    return answer(*args, **fields).get("hookSpecificOutput", {})


@pytest.mark.parametrize("host", HOSTS)
def test_no_opinion_is_an_empty_reply(host):
    assert answer(host, shell_call("ls", host=host)) == {}


def test_codex_gets_only_the_replies_that_it_does_not_take_for_failures():
    call = shell_call("ls")
    assert answer("codex", call, Ruling.ALLOW, reason="routine") == {}
    assert specific("codex", call, Ruling.ASK)["permissionDecision"] == "deny"
    assert specific("codex", call, Ruling.DENY)["permissionDecisionReason"]
    rewritten = specific("codex", call, rewrite={"command": "ls -a"})
    assert rewritten["permissionDecision"] == "allow"
    assert rewritten["updatedInput"] == {"command": "ls -a"}


@pytest.mark.parametrize(
    "call",
    [
        {"tool_name": "AskUserQuestion"},
        {"tool_input": {"command": "ls", "dangerouslyDisableSandbox": True}},
    ],
)
def test_an_allow_never_answers_for_the_person(call):
    assert answer("claude", shell_call("ls") | call, Ruling.ALLOW) == {}
    assert specific("claude", shell_call("ls") | call, Ruling.DENY)["permissionDecision"] == "deny"


def test_a_rewrite_keeps_the_rest_of_the_input():
    call = shell_call("", tool_name="Write", tool_input={"file_path": "/work/a", "content": "x"})
    assert specific("claude", call, rewrite={"content": "y"})["updatedInput"] == {
        "file_path": "/work/a",
        "content": "y",
    }


def test_an_ask_leaves_the_hosts_own_prompt_standing():
    prompt = shell_call("ls", hook_event_name="PermissionRequest")
    assert answer("claude", prompt, Ruling.ASK) == {}
    assert specific("codex", prompt, Ruling.ALLOW)["decision"] == {"behavior": "allow"}


def test_what_sends_gemini_back_to_work_is_not_heard_as_a_request():
    sent_back = answer("gemini", event("AfterAgent"), Ruling.DENY, reason="Verify first.")
    replay = parse(json.dumps(event("BeforeAgent", prompt=sent_back["reason"])).encode())
    assert sent_back["decision"] == "deny"
    assert HOSTS["gemini"].event(replay, Origin()) is None


def test_context_that_gemini_would_drop_comes_with_the_result():
    call = shell_call("ls", host="gemini")
    assert answer("gemini", call, Ruling.ALLOW, context="A trailer was added.") == {}
    assert (
        specific("gemini", call | {"hook_event_name": "AfterTool"})["additionalContext"]
        == "A trailer was added."
    )


def test_pi_colours_each_mode_differently():
    modes = ("plan", "manual", "auto", "unattended")
    assert (
        len(
            {
                answer("pi", event("session_start"), status=f"{mode} · on")["colour"]
                for mode in modes
            }
        )
        == 4
    )
