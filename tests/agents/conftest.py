import pytest

from gatepost.app.agents import agents
from gatepost.config.layers import Layer, load
from gatepost.core.agent import Brief, Verdict
from gatepost.core.stop import Stop
from tests.support.repo import with_scratch_opened


@pytest.fixture
def ask(repo):
    """Gives a brief to a role under a policy, as a gate does."""

    def ask(
        policy,
        result=Verdict,
        *,
        role="reviewer",
        facts=None,
        stop=None,
        terminal=None,
        caller=None,
        **more,
    ):
        policy = with_scratch_opened(policy, repo.path.parent)
        port = agents(
            repo.app(terminal=terminal, caller=caller), load([Layer("policy", policy.encode(), "")])
        )
        brief = Brief(
            role=role, instructions="Look closely.", facts=facts or {}, cwd=repo.path, **more
        )
        return port.run(brief, result, stop or Stop())

    return ask
