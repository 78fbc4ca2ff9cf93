import os

import pytest

from gatepost.app.session import sessions
from tests.support.agent import Agent

UNKNOWN = "frobnicate --all"
DANGEROUS = "git push --force origin main"


@pytest.fixture
def agent(repo):
    """A Claude Code session on a feature branch, with a person at its dialogs."""
    repo.git("switch", "--quiet", "--create", "feature")
    hearer = sessions(dict(os.environ))
    yield Agent(hearer, repo.path)
    hearer.close()
