import io

import pytest

from gatepost import operations
from gatepost.core.error import GatepostError
from gatepost.ledger.user.database import UserLedger
from gatepost.operations.actions import verdicts
from gatepost.operations.overview import trends
from gatepost.operations.work import plans, work
from gatepost.surfaces.calls import results_of
from gatepost.surfaces.cli.page import Page
from gatepost.surfaces.cli.views import load_views, show


def printed(repo, word, **arguments):
    load_views(word)
    show(operations.under(word)[0].call(repo.app(), arguments), Page(text := io.StringIO()))
    return text.getvalue()


def test_the_terminal_shows_what_the_console_does(landing_repo):
    landing_repo.govern(check="echo Looked; test ! -e bad", confine=False)
    for name in ("good", "bad"):
        landing_repo.repo.branch(name, {name: "content\n"})
    landing_repo.land("good", "bad")
    assert "g2 bad  failed (check-failed)" in printed(landing_repo.repo, "inbox")
    assert "done 1\n  g1" in printed(landing_repo.repo, "board")
    assert "+content" in printed(landing_repo.repo, "diff", id="g2")
    assert printed(landing_repo.repo, "output", id="g2") == "test exited 1\n  Looked\n"
    assert sum(day.landings for day in trends.trends(landing_repo.repo.app()).days) == 1


def test_a_plan_that_changed_since_it_was_seen_is_not_accepted(repo):
    repo.govern("")
    work.plan(repo.app(), "The first plan")
    (seen,) = plans.plans(repo.app()).plans
    work.plan(repo.app(), "Another plan")
    with pytest.raises(GatepostError, match="has changed"):
        plans.accept(repo.app(), seen.work, digest=seen.digest)
    plans.accept(repo.app(), seen.work, digest=plans.plans(repo.app()).plans[0].digest)
    assert not plans.plans(repo.app()).plans


@pytest.fixture
def subjects(agent, repo):
    """Logs four calls, and returns a function that searches for them."""

    def search(*words, **options):
        return [entry.subject for entry in verdicts.search(repo.app(), *words, **options).verdicts]

    for command in ("ls café", "git status", "git log"):
        agent.shell(command)
    agent.other().shell("frobnicate")
    return search


def test_a_search_of_the_log_comes_in_pages(subjects, repo):
    assert subjects("git") == ["git log", "git status"]
    assert subjects("git", before=verdicts.search(repo.app(), "git", limit=1).before) == [
        "git status"
    ]


def test_the_log_is_searched_by_words_session_or_ruling(subjects):
    assert subjects("CAFE ls") == ["ls café"]
    assert subjects("frob") == subjects(session="s2") == subjects(ruling="ask") == ["frobnicate"]
    assert subjects('" OR * NEAR( nothing') == []


def test_a_search_follows_a_new_log(subjects, agent, repo):
    assert subjects("café") == ["ls café"]
    with UserLedger(repo.app().places) as ledger:
        ledger.database.execute("DELETE FROM decisions")
    agent.shell("pwd")
    assert subjects("café") == []
    assert subjects("pwd") == ["pwd"]


def test_every_result_has_a_view():
    for operation in operations.everything():
        load_views(operation.word)
        assert all(
            show.dispatch(kind) is not show.dispatch(object) for kind in results_of(operation)
        ), operation.name
