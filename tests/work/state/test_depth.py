import itertools

import pytest

from gatepost.work.state.depth import Depth, floor_of, resolve
from gatepost.work.state.lifecycle import Move, WorkState, after


def test_ambiguity_or_risk_makes_a_change_planned():
    assert resolve(Depth.DIRECT, Depth.READ_ONLY) is Depth.DIRECT
    assert resolve(Depth.DIRECT, Depth.READ_ONLY, ambiguous=True) is Depth.PLANNED
    assert resolve(Depth.DIRECT, Depth.READ_ONLY, risky=True) is Depth.PLANNED


def test_nothing_turns_reading_into_a_change():
    assert resolve(Depth.READ_ONLY, Depth.PLANNED, ambiguous=True, risky=True) is Depth.READ_ONLY


def test_a_change_is_never_shallower_than_intended_or_than_its_floor():
    for intended, floor in itertools.product((Depth.DIRECT, Depth.PLANNED), Depth):
        assert resolve(intended, floor).rank == max(intended.rank, floor.rank)


@pytest.mark.parametrize(
    "text",
    [
        "Plan first.",
        "Add caching, but plan it first",
        "Please make a plan for the move",
        "Draft a short plan.",
    ],
)
def test_a_request_for_a_plan_sets_the_floor(text):
    assert floor_of(text) is Depth.PLANNED


@pytest.mark.parametrize(
    "text",
    [
        "Don't make a plan.",
        "No need to plan first",
        "Implement the plan.",
        "Make a plan selector for billing",
    ],
)
def test_other_talk_of_plans_does_not(text):
    assert floor_of(text) is Depth.READ_ONLY


def test_finished_work_has_no_move_and_unfinished_work_can_always_end():
    for state in WorkState:
        reached = {after(state, move) for move in Move} - {None}
        assert reached == (set() if state.is_final else set(WorkState) - {state})
