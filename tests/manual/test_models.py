"""Each example as it is printed. Only the servers' addresses are the test's own."""

import json
import os
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.agent import configure
from tests.support.manual import ROOT, Page, blocks
from tests.support.model import Call
from tests.support.vertex import FakeVertex

pytestmark = pytest.mark.live

ROLES, VERTEX, WEB, MODES = blocks(ROOT / "docs/models.md", "toml")
PASS = '{"verdict": "pass"}'


@pytest.fixture
def searxng(live, tmp_path):
    (tmp_path / "search").write_text(
        json.dumps({"results": [{"url": "https://site.test/", "title": "On greetings"}]})
    )
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_the_bindings_pass_doctor_and_land_a_goal_through_an_outage(live, searxng, model, repo):
    with FakeVertex(model) as vertex:
        vertex.sign_in("me")
        configure(f'[vertex]\nbase_url = "{vertex.url}"')
        os.environ.update(
            ANTHROPIC_BASE_URL=model.url, ANTHROPIC_API_KEY="dummy", OPENAI_API_KEY="usual-dummy"
        )
        roles = ROLES.replace("http://127.0.0.1:8080", model.url)
        web = WEB.replace("https://search.example.com", searxng)
        repo.govern(f'[checks]\ntest = "grep -q hello greeting"\n{roles}{VERTEX}{web}')
        tried = repo.gatepost("doctor", code=None).stdout
        for binding in (
            "anthropic:claude-sonnet-4-6",
            "vertex:claude-sonnet-4-6",
            "openai:qwen3-coder",
        ):
            assert f" s by model {binding}" in tried

        search = Call("search_web", {"query": "hi"})
        write = Call("write", {"path": "greeting", "content": "hello\n"})
        model.script(search, 503, write, "It greets.", when="You are the implementer")
        model.script(400, PASS, when="You are the reviewer")
        repo.gatepost("goal", "add", "Add a greeting")
        repo.gatepost("run")

    assert repo.git("show", "main:greeting") == "hello"
    assert "On greetings" in model.heard
    assert (
        "as the fallback for model anthropic:claude-sonnet-4-6"
        in repo.gatepost("goal", "show", "1").stdout
    )
    assert "/projects/my-project/locations/us-east5/" in vertex.calls[-1][0]
    assert model.requests[-2].body["output_config"]["effort"] == "high"
    assert not any("usual-dummy" in str(request.headers) for request in model.requests)


def test_the_commands_can_be_followed(live, repo):
    pi = live("pi")
    with Page("docs/models.md", repo.path) as page, FakeVertex(pi.model) as vertex:
        # Installing needs a package index, so it is the extras that are looked for.
        extras = page.take("uv tool install").partition("[")[2].partition("]")[0].split(",")
        assert {*extras} <= {
            *tomllib.loads((ROOT / "pyproject.toml").read_text())["project"][
                "optional-dependencies"
            ]
        }
        vertex.sign_in("me")
        configure(VERTEX.replace("[vertex]", f'[vertex]\nbase_url = "{vertex.url}"'))
        repo.gatepost("install", "pi")
        pi.model.script("Hello from Vertex.")
        assert "Hello from Vertex." in page.run("pi --model", {"4-6": "4-6 -p Hello"}).stdout
    assert "/locations/us-east5/" in vertex.calls[0][0]
    assert all(
        tool in json.dumps(pi.model.requests[0].tools) for tool in ("fetch_url", "search_web")
    )


def test_pi_plans_with_the_model_of_that_mode(live, repo, home):
    pi = live("pi")
    catalogue = home / ".pi/agent/models.json"
    providers = json.loads(catalogue.read_text())["providers"]
    catalogue.write_text(
        json.dumps({"providers": providers | {"anthropic": {"baseUrl": pi.model.url}}})
    )
    os.environ["ANTHROPIC_API_KEY"] = "dummy"
    configure(MODES)
    repo.gatepost("install", "pi")
    pi.run(
        repo.path,
        prompt="First.",
        options=["/gatepost plan", "Plan it.", "/gatepost auto", "Do it."],
    )
    assert [request.model for request in pi.model.requests] == ["m", "claude-opus-4-8", "m"]
