import sqlite3
import uuid

import pytest
from msgspec.structs import replace

from gatepost.core.error import GatepostError
from gatepost.core.goals.goal import Goal, Step
from gatepost.core.goals.history import Noted
from gatepost.landing.goals import steps
from gatepost.ledger import Database
from gatepost.ledger.clone.goals import Goals, Superseded


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.live)])
def goals(request, tmp_path):
    if request.param == "postgres":
        from gatepost.ledger.fleet.postgres import Postgres

        return Goals(
            Postgres(
                request.getfixturevalue("postgres").url,
                f"test_{uuid.uuid4().hex}",
                "goals",
                lease=30,
            )
        )
    return Goals(Database(tmp_path / "ledger.sqlite", "goals"))


def added(goals):
    return goals.add(Goal(step=Step.TODO, request="Write it", target="main"))


def test_a_superseded_occurrence_may_record_and_changes_nothing(goals):
    old = added(goals)
    new = goals.change(old, lambda goal: steps.enter(goal, Step.PLAN))
    with pytest.raises(Superseded):
        goals.change(old, lambda goal: replace(goal, plan="late"), Noted("changed"))
    goals.record(old, Noted("late"))
    assert goals.get(1) == new
    assert [(entry.occurrence, entry.fact) for entry in goals.history(1)] == [(1, Noted("late"))]


def test_a_change_and_its_history_are_one_transaction(goals):
    goal = added(goals)
    with pytest.raises(TypeError):
        goals.change(
            goal, lambda goal: steps.enter(goal, Step.PLAN), Noted("first"), Noted(object())
        )
    assert goals.get(1) == goal
    assert goals.history(1) == []


def test_a_ledger_of_a_newer_release_is_unsupported(tmp_path):
    Database(tmp_path / "ledger.sqlite", "goals").close()
    with sqlite3.connect(tmp_path / "ledger.sqlite") as connection:
        connection.execute("INSERT INTO versions VALUES ('goals', 99)")
    with pytest.raises(GatepostError) as caught:
        Database(tmp_path / "ledger.sqlite", "goals")
    assert caught.value.code == "ledger-unsupported"


def test_a_file_that_is_no_database_is_corrupt(tmp_path):
    (tmp_path / "junk.sqlite").write_bytes(b"junk" * 1000)
    with pytest.raises(GatepostError) as caught:
        Database(tmp_path / "junk.sqlite", "goals")
    assert caught.value.code == "ledger-corrupt"
