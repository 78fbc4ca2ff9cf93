import os

import pytest

from gatepost.agents.model.vertex import locate
from gatepost.config.models import Vertex
from gatepost.config.roles import Binding
from gatepost.core.agent import AgentFailed
from tests.support.model import Call

PASS = '{"verdict": "pass"}'
LOOK = Call("read", {"path": "README.md"})
METHODS = {
    "claude-opus-4-5@20251101": (
        "publishers/anthropic/models/claude-opus-4-5@20251101:streamRawPredict"
    ),
    "gemini-3.8-flash": "publishers/google/models/gemini-3.8-flash:streamGenerateContent?alt=sse",
    "mistral-medium-3": "publishers/mistralai/models/mistral-medium-3:streamRawPredict",
    "meta/llama-3.3-70b-instruct-maas": "endpoints/openapi/chat/completions",
}


def on(vertex, name="claude-sonnet-4-6", more=""):
    return f'[vertex]\nbase_url = "{vertex.url}"\n[roles.default]\nmodel = "vertex:{name}"\n{more}'


def tokens(vertex):
    return [token for _, token, _ in vertex.calls]


@pytest.mark.parametrize(
    ("region", "host"),
    [
        ("global", "aiplatform.googleapis.com"),
        ("us-east5", "us-east5-aiplatform.googleapis.com"),
        ("eu", "aiplatform.eu.rep.googleapis.com"),
    ],
)
def test_each_kind_of_region_has_its_own_host(region, host):
    url = locate("gemini-3.8-flash", Vertex(region=region), {}).url("p")
    assert url == f"https://{host}/v1/projects/p/locations/{region}/{METHODS['gemini-3.8-flash']}"


def test_the_most_specific_region_wins():
    env = {"GOOGLE_CLOUD_LOCATION": "from-env"}
    settings = Vertex(region="general", models={"gemini-a": "listed"})
    assert (
        locate("gemini-a", settings, env, Binding(model="vertex:gemini-a", region="own")).region
        == "own"
    )
    assert [locate(name, settings, env).region for name in ("gemini-a", "gemini-b")] == [
        "listed",
        "general",
    ]
    assert [locate("gemini-a", Vertex(), variables).region for variables in (env, {})] == [
        "from-env",
        "global",
    ]


@pytest.mark.parametrize("name", METHODS)
def test_every_publisher_holds_a_conversation_on_one_token(name, ask, model, vertex):
    model.script(LOOK, PASS)
    assert ask(on(vertex, name, 'region = "europe-west4"')).value.verdict == "pass"
    expected = (f"/v1/projects/own-project/locations/europe-west4/{METHODS[name]}", "first-1")
    assert [call[:2] for call in vertex.calls] == [expected, expected]
    assert "# Sample" in model.requests[1].text


def test_an_expired_token_is_refreshed(ask, model, vertex):
    vertex.lifetime = 1  # google-auth takes a token in its last minutes for expired
    model.script(LOOK, PASS)
    ask(on(vertex))
    assert tokens(vertex) == ["first-1", "first-2"]


def test_rotated_credentials_are_picked_up_in_the_middle_of_a_run(ask, model, vertex):
    model.script(lambda _: vertex.sign_in("second") or LOOK, PASS)
    ask(on(vertex))
    assert tokens(vertex) == ["first-1", "second-2"]


def test_a_revoked_token_is_replaced(ask, model, vertex):
    model.script(lambda _: vertex.revoked.add("first-1") or LOOK, PASS)
    ask(on(vertex))
    assert tokens(vertex) == ["first-1", "first-1", "first-2"]


def test_credentials_that_give_no_token_name_the_way_on(ask, vertex):
    vertex.disabled.add("first")
    with pytest.raises(
        AgentFailed, match=r"account is disabled.*gcloud auth application-default login"
    ) as failure:
        ask(on(vertex), tools=False)
    assert failure.value.problem.next == "gcloud auth application-default login"
    os.environ["GOOGLE_APPLICATION_CREDENTIALS"] += ".missing"
    with pytest.raises(AgentFailed, match=r"was not found.*GOOGLE_APPLICATION_CREDENTIALS"):
        ask(on(vertex), tools=False)
    assert vertex.calls == []


@pytest.mark.parametrize(
    "name", ["claude-sonnet-4-6", "gemini-3.8-flash", "openai/gpt-oss-120b-maas"]
)
def test_a_rate_limit_and_a_broken_stream_repeat_only_the_one_request(
    name, ask, model, vertex, repo
):
    vertex.faults.extend([None, (429, {"Retry-After": "0"}), "cut"])
    append = Call("edit", {"path": "README.md", "old": "#", "new": "# A"})
    model.script(append, append, PASS)
    ask(on(vertex, name), writes=True)
    assert (repo.path / "README.md").read_text() == "# A Sample\n"
    assert model.requests[1].body == model.requests[2].body
    assert len(vertex.calls) == 4


def test_retry_after_is_waited_out(ask, model, vertex):
    vertex.faults.append((429, {"Retry-After": "1"}))
    model.script(PASS)
    ask(on(vertex), tools=False)
    assert vertex.calls[1][2] - vertex.calls[0][2] >= 0.99


def test_retries_run_out(ask, vertex):
    vertex.faults.extend([(429, {"Retry-After": "0"})] * 5)
    with pytest.raises(AgentFailed, match=r"status 429: Resource exhausted.*\(5 attempts\)"):
        ask(on(vertex), tools=False)
    assert len(vertex.calls) == 5


def test_a_long_wait_is_an_outage_at_once(ask, vertex):
    vertex.faults.append((503, {"Retry-After": "3600"}))
    with pytest.raises(AgentFailed, match="status 503"):
        ask(on(vertex), tools=False)
    assert len(vertex.calls) == 1
