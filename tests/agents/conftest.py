import pytest

from gatepost.app.agents import agents
from gatepost.config.layers import Layer, load
from gatepost.core.agent import Brief, Verdict
from gatepost.core.stop import Stop


@pytest.fixture
def ask(repo):
    """Gives a brief to a role under a policy, as a gate does."""

    def ask(policy, result=Verdict, *, role="reviewer", facts=None, writes=False, stop=None, **surroundings):
        port = agents(repo.app(**surroundings), load([Layer("policy", policy.encode(), "")]))
        brief = Brief(role=role, instructions="Look closely.", facts=facts or {}, cwd=repo.path, writes=writes)
        return port.run(brief, result, stop or Stop())

    return ask
