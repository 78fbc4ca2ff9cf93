"""The exact wording of the main commands, so that a change to it shows in a review.

After a change that is meant, run these with UPDATE_SNAPSHOTS=1 and read the diff of snapshots/.
"""

import os
import re
from pathlib import Path

import pytest

from tests.support.cli import gatepost

SNAPSHOTS = Path(__file__).with_name("snapshots")
# Read on import, since each test gets an emptied environment.
UPDATING = bool(os.environ.get("UPDATE_SNAPSHOTS"))
VARYING = {
    r"\S+(?=/scratch/)": "TMP",
    r"\b\d{4}-\d\d-\d\d\b": "DATE",
    r"\b\d\d:\d\d:\d\d\b": "TIME",
    r"\b\d+\.\d s\b": "N s",
    r"\b[0-9a-f]{10,40}\b": "COMMIT",
}


def assert_reads_as(name, text):
    for pattern, placeholder in VARYING.items():
        text = re.sub(pattern, placeholder, text)
    snapshot = SNAPSHOTS / f"{name}.txt"
    if UPDATING:
        snapshot.write_text(text, "utf-8")
    assert text == snapshot.read_text("utf-8")


@pytest.mark.parametrize("words", [(), ("goal",), ("land",)], ids=str)
def test_help_reads_as_recorded(words):
    ran = gatepost(*words, "--help", env=os.environ | {"COLUMNS": "80"})
    assert_reads_as("-".join(["help", *words]), ran.stdout)


@pytest.mark.parametrize(
    ("name", "command"),
    [("allow", "git status"), ("ask", "git push --force origin main"), ("deny", "gatepost off 1h")],
)
def test_an_explanation_reads_as_recorded(name, command, repo):
    assert_reads_as(f"explain-{name}", repo.gatepost("explain", command).stdout)


def test_status_before_init_reads_as_recorded(repo):
    assert_reads_as("status-off", repo.gatepost("status").stdout)


@pytest.fixture
def shop(landing_repo):
    """A repository with a branch that passes the check and one that fails it."""
    landing_repo.govern(check="echo Looking for bad; test ! -e bad", confine=False)
    for name in ("good", "bad"):
        landing_repo.repo.branch(name, {name: "content\n"})
    return landing_repo.repo


@pytest.mark.one_machine
@pytest.mark.parametrize(("branch", "code"), [("good", 0), ("bad", 1)])
def test_the_story_of_a_landing_reads_as_recorded(shop, branch, code):
    session = [(("land", branch), code), (("status",), 0), (("goal", "show", "g1"), 0)]
    transcript = [
        f"$ gatepost {' '.join(words)}\n{shop.gatepost(*words, code=exit).stdout}"
        for words, exit in session
    ]
    assert_reads_as(f"land-{branch}", "\n".join(transcript))
