"""How each kind of binding says that it has an outage, and until when."""

import os
import time

import pytest

from gatepost.core.agent import AgentFailed
from tests.support.model import Refusal

HOURS = 7200


def failure_of(ask, binding, **brief):
    with pytest.raises(AgentFailed) as raised:
        ask(f"[roles.default]\n{binding}", **brief)
    return raised.value


def in_two_hours():
    return pytest.approx(time.time() + HOURS, abs=300)


def usage_limit(host, seconds=HOURS):
    """What each host's usual provider sends when an account is used up."""
    reset = int(time.time()) + seconds
    error = {"message": "You exceeded your current quota."}
    headers = {}
    match host:
        case "claude":
            error["type"] = "rate_limit_error"
            headers["anthropic-ratelimit-unified-status"] = "rejected"
            headers["anthropic-ratelimit-unified-reset"] = reset
            headers["anthropic-ratelimit-unified-representative-claim"] = "five_hour"
        case "codex":
            error |= {"type": "usage_limit_reached", "plan_type": "plus", "resets_at": reset}
        case "gemini":
            retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": f"{HOURS}s"}
            error |= {"code": 429, "status": "RESOURCE_EXHAUSTED", "details": [retry]}
        case _:
            error["type"] = "insufficient_quota"
            error["message"] += " Try again in 2h."
            headers["retry-after-ms"] = 1  # so that the host's own retries are soon over
    return Refusal(429, {"type": "error", "error": error}, headers)


@pytest.mark.live
def test_a_hosts_usage_limit_is_an_outage_until_the_time_that_it_names(host, ask):
    if host.name == "claude":  # only a subscription has such a limit
        os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = os.environ.pop("ANTHROPIC_API_KEY")
    host.model.script(*[usage_limit(host.name)] * 50)
    failure = failure_of(ask, f'host = "{host.name}"')
    assert failure.downtime.until == in_two_hours()
    assert "hit your" in str(failure) or "You exceeded your current quota." in str(failure)
    assert "{" not in str(failure)


@pytest.mark.live
def test_land_stays_until_a_subscription_is_reset_and_then_lands_the_queue(live, repo):
    host = live("claude")
    os.environ["CLAUDE_CODE_OAUTH_TOKEN"] = os.environ.pop("ANTHROPIC_API_KEY")
    policy = '[checks]\ntest = "true"\n[roles.reviewer]\nhost = "claude"\n[on_error]\nwait = 600\n'
    repo.govern(policy + "[land]\nwindow = 1\n")
    for name in "ab":
        repo.branch(name, {name: ""})
    host.model.script(lambda _: usage_limit("claude", 3), *['{"verdict": "pass"}'] * 9)
    assert "host claude is paused until" in repo.gatepost("land", "a", "b").text
    assert {"a", "b"} <= set(repo.files("main"))


@pytest.mark.parametrize("provider", ["anthropic", "gemini", "openai", "openai-responses"])
def test_a_models_retry_after_is_the_end_of_its_outage(provider, ask, model):
    body = {"error": {"code": 429, "message": "Slow down."}}
    model.script(Refusal(429, body, {"Retry-After": HOURS}))
    failure = failure_of(ask, f'model = "{provider}:m"\nbase_url = "{model.url}"', tools=False)
    assert failure.downtime.until == in_two_hours()
    assert str(failure).endswith("429: Slow down.")


def test_a_refused_key_is_no_outage(ask, model):
    model.script(401)
    binding = f'model = "openai:m"\nbase_url = "{model.url}"'
    assert failure_of(ask, binding, tools=False).downtime is None


@pytest.mark.parametrize(
    ("last_line", "is_stated"),
    [
        ('{"retry_after": 7200}', True),
        ('{"retry_after": "soon"}', False),
        ('{"retry_after": -1}', False),
        ("", False),
    ],
)
def test_a_command_signals_an_outage_by_status_75(ask, last_line, is_stated):
    failure = failure_of(ask, f"command = '''echo '{last_line}'; exit 75'''")
    assert failure.downtime.until == (in_two_hours() if is_stated else 0)


def test_another_status_of_a_command_is_no_outage(ask):
    assert failure_of(ask, 'command = "echo 429 rate limit; exit 1"').downtime is None
