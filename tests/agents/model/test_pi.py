"""What Pi gets in its own sessions, seen in the real Pi."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from tests.support.cli import gatepost, wait_for
from tests.support.model import Call
from tests.support.vertex import FakeVertex

pytestmark = pytest.mark.live


@pytest.fixture
def pi(live, home):
    host = live("pi")
    gatepost("install", "pi")
    (home / ".config/gatepost").mkdir(parents=True, exist_ok=True)
    host.configure_gatepost = (home / ".config/gatepost/config.toml").write_text
    return host


def relays(home):
    every = psutil.process_iter(["cmdline", "environ"])
    found = [
        process.info
        for process in every
        if "gatepost.surfaces.pi_extras" in (process.info["cmdline"] or ())
    ]
    return [info for info in found if (info["environ"] or {}).get("HOME") == str(home)]


@pytest.mark.parametrize(
    "name", ["claude-opus-4-8", "gemini-3.8-flash", "meta/llama-3.3-70b-instruct-maas"]
)
def test_pi_works_on_a_vertex_model_through_a_rotation_a_rate_limit_and_a_broken_stream(
    name, pi, repo, home
):
    with FakeVertex(pi.model) as vertex:
        vertex.sign_in("first")
        vertex.faults.extend([None, (429, {"Retry-After": "0"}), "cut"])
        pi.configure_gatepost(
            f'[vertex]\nbase_url = "{vertex.url}"\nmodels = {{ "{name}" = "europe-west1" }}'
        )
        look = Call("read", {"path": "README.md"})
        steps = (lambda _: vertex.sign_in("second") or look, "Broken off.", "All read.")
        ran = pi.run(repo.path, *steps, options=["--model", f"vertex/{name}"])
    assert "All read." in ran.stdout, ran.text
    assert "# Sample" in pi.model.heard
    assert [token for _, token, _ in vertex.calls] == [
        "first-1",
        "second-2",
        "second-2",
        "second-2",
    ]
    assert all("/locations/europe-west1/" in path for path, _, _ in vertex.calls)
    wait_for(lambda: not relays(home))


def test_pi_searches_the_web_and_is_refused_a_local_page(pi, repo, tmp_path):
    (tmp_path / "search").write_text(
        json.dumps({"results": [{"url": "https://site.test/", "title": "A title"}]})
    )
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as site:
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        url = f"http://127.0.0.1:{site.server_port}"
        pi.configure_gatepost(f'[web]\nsearxng = "{url}"')
        pi.run(
            repo.path,
            Call("search_web", {"query": "-words"}),
            Call("fetch_url", {"url": f"{url}/search"}),
        )
        site.shutdown()
    assert "A title\nhttps://site.test/" in pi.model.heard
    assert "is a private, local or metadata address" in pi.model.heard


def test_pi_follows_the_plan_modes_model_across_a_resume_and_back(pi, repo, home):
    catalogue = home / ".pi/agent/models.json"
    catalogue.write_text(
        catalogue.read_text().replace('{"id": "m"}', '{"id": "m"}, {"id": "deep"}')
    )
    pi.configure_gatepost('[models.modes]\nplan = "rig/deep"')
    session = ["--session-id", "0b8f7f0e-3c1a-4a55-9d0e-1f2a3b4c5d6e"]
    pi.run(repo.path, prompt="First.", options=["/gatepost plan", "Plan it.", *session])
    pi.run(
        repo.path,
        prompt="Resumed.",
        options=["/gatepost auto", "Do it.", *session, "--model", "rig/m"],
    )
    assert [request.model for request in pi.model.requests] == ["m", "deep", "deep", "m"]
