import pytest

from gatepost.core.goals.goal import LandingOutcome
from gatepost.landing.merge_detection import Merged, find_merged

LINES = "".join(f"line {number}\n" for number in range(20))
MERGES = {
    "squash": [("merge", "--squash", "review"), ("commit", "--message", "Squashed")],
    "merge": [("merge", "--no-ff", "--no-edit", "review")],
    "rebase": [("cherry-pick", "-x", "review~2..review")],
}


@pytest.fixture
def offered(repo):
    base = repo.commit({"text": LINES})
    repo.git("switch", "--create", "review")
    repo.commit({"text": LINES + "last\n"})
    judged = repo.commit({"b": "2\n"})
    repo.git("switch", "main")
    return lambda: find_merged(repo.app().git, repo.tip(), base, judged)


@pytest.mark.parametrize("how", MERGES)
@pytest.mark.parametrize("moved", [False, True])
def test_a_merge_is_exact_only_on_the_judged_base(repo, offered, how, moved):
    if moved:
        repo.commit({"text": "first\n" + LINES})
    assert offered() == Merged(LandingOutcome.OPEN)
    for command in MERGES[how]:
        repo.git(*command)
    arrived = repo.tip()
    repo.commit({"later": "1"})
    assert offered() == Merged(
        LandingOutcome.NEWER_BASE if moved else LandingOutcome.EXACT, arrived
    )


def test_a_fast_forward_is_exact(repo, offered):
    repo.git("merge", "--ff-only", "review")
    assert offered() == Merged(LandingOutcome.EXACT, repo.tip("review"))


def test_a_change_that_differs_in_whitespace_is_another_change(repo, offered):
    repo.commit({"text": LINES + "  last\n", "b": "2\n"})
    assert offered() == Merged(LandingOutcome.OPEN)
