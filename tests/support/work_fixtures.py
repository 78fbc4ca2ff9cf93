from pathlib import Path

import pytest

from tests.support.coder import Coder

POLICY = """
[work]
open = "{opening}"
[checks]
sound = "echo >> '{runs}'; ! grep -rn --include='*.py' BROKEN ."
"""


class Runs:
    """How often the sample check has run."""

    def __init__(self, folder: Path):
        self.file = folder / "runs"
        self.file.touch()

    def __len__(self):
        return len(self.file.read_text())


@pytest.fixture
def runs(tmp_path):
    return Runs(tmp_path)


@pytest.fixture
def opening():
    """How work opens in `project`. A module that tests the default gives "implicit" instead."""
    return "explicit"


@pytest.fixture
def project(repo, runs, opening):
    policy = POLICY.format(runs=runs.file, opening=opening)
    repo.govern(policy, {"app.py": "one\n", "notes.txt": "mine\n"})
    repo.git("switch", "--quiet", "--create", "topic")
    return repo


@pytest.fixture
def override(project):
    def write(text):
        project.write({".git/gatepost/config.toml": text})

    return write


@pytest.fixture
def coder(project):
    return Coder(project)


@pytest.fixture
def verified(coder):
    """An agent that has changed one file and added another, and verified that."""
    coder.open()
    coder.write("app.py", "two\n")
    coder.write("new.py", "new\n")
    coder.work("verify")
    return coder
