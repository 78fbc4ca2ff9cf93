"""A review that has to be repeated gets its earlier verdict and what has changed since."""

import pytest

from tests.support.landing import PASS

pytestmark = pytest.mark.one_machine
NO = """echo '{"verdict": "fail", "notes": "Say please."}'"""


def test_a_first_review_has_no_earlier_one(landing_repo, repo):
    landing_repo.govern()
    repo.branch("a", {"a": "now\n"})
    landing_repo.land("a")
    assert "earlier_review" not in landing_repo.brief()


def test_a_change_on_another_base_is_told_as_unchanged_with_the_paths_that_moved(
    landing_repo, repo
):
    landing_repo.govern(reviewer=f"if [ -e outside ]; then {PASS}; else {NO}; fi")
    repo.branch("a", {"a": "now\n"})
    landing_repo.land("a")
    judged = landing_repo.goal().candidate.commit
    landing_repo.outside_commit({"outside": ""})
    landing_repo.land("a")
    earlier = landing_repo.brief()["earlier_review"]
    assert (earlier["candidate"], earlier["verdict"]) == (judged, "fail")
    assert earlier["changed_in_base"] == ["outside"]
    assert earlier["changed_in_candidate"] == ""


def test_a_mended_branch_is_told_with_the_notes_and_only_the_mend(landing_repo, repo):
    landing_repo.govern(reviewer=f"if grep -q please a; then {PASS}; else {NO}; fi")
    repo.branch("a", {"a": "now\n", "untouched": "same\n"})
    landing_repo.land("a")
    repo.git("switch", "--quiet", "a")
    repo.commit({"a": "now\nplease\n"}, "Be polite")
    repo.git("switch", "--quiet", "main")
    landing_repo.outside_commit({"outside": "other\n"})
    assert landing_repo.land("a").error is None
    earlier = landing_repo.brief()["earlier_review"]
    assert earlier["notes"] == "Say please."
    assert "+please" in earlier["changed_in_candidate"]
    assert "untouched" not in earlier["changed_in_candidate"]
    assert "outside" not in earlier["changed_in_candidate"]
