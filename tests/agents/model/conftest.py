import os
import socket

import pytest

from gatepost.app.agents import agents
from gatepost.config.layers import Layer, load
from gatepost.core.agent import Brief, Verdict
from gatepost.core.stop import Stop
from tests.support.vertex import FakeVertex


@pytest.fixture(autouse=True)
def _loopback_alone(monkeypatch):
    """A client that ignored its base URL would otherwise call the provider."""
    look_up = socket.getaddrinfo

    def guarded(host, *rest, **options):
        assert host in ("127.0.0.1", b"127.0.0.1"), f"{host} was looked up"
        return look_up(host, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)


@pytest.fixture
def ask(repo):
    """Runs the default role under a policy, through the agent port."""

    def run(policy, result=Verdict, stop=None, **brief):
        roster = agents(repo.app(), load([Layer("the policy", policy.encode(), "")]))
        given = {
            "role": "implementer",
            "instructions": "Do the work.",
            "facts": {},
            "cwd": repo.path,
        }
        return roster.run(Brief(**given | brief), result, stop or Stop())

    return run


@pytest.fixture
def bound(model):
    """A policy that binds every role to the scripted model."""
    os.environ.update(OPENAI_BASE_URL=f"{model.url}/v1")
    return '[roles.default]\nmodel = "openai:small"\n'


@pytest.fixture
def vertex(model):
    with FakeVertex(model) as server:
        server.sign_in("first")
        yield server
