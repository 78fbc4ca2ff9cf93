import itertools

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.config import Policy
from gatepost.core.staffing import Role
from gatepost.work.staffing import casting, contracts
from gatepost.work.staffing.profile import Degree, Profile, recommend
from tests.support.staff import SCOUTED

FACTORS = ("decomposability", "spread", "difficulty", "budget")


def profile(*degrees):
    return recommend(**dict(zip(FACTORS, map(Degree, degrees), strict=True))).profile


def bound(role, host="claude", **roles):
    return casting.binding(msgspec.convert({"roles": roles}, Policy), Role(role), host)


def test_each_profile_has_its_kind_of_task():
    assert profile("low", "low", "medium", "high") == "solo"
    assert profile("high", "medium", "high", "low") == "solo"
    assert profile("low", "high", "low", "medium") == "assisted"
    assert profile("high", "low", "low", "medium") == "coordinated"
    assert profile("low", "low", "high", "high") == "high-stakes"


def test_more_of_any_factor_never_recommends_less():
    rank = list(Profile).index
    for degrees in itertools.product(Degree, repeat=4):
        for place in range(4):
            more = [*degrees[:place], Degree.HIGH, *degrees[place + 1 :]]
            assert rank(profile(*more)) >= rank(profile(*degrees))


def test_an_unbound_role_gets_its_tier_on_the_sessions_host():
    tiers = [(it.model, it.effort) for it in map(bound, ("scout", "worker", "smart-worker"))]
    assert tiers == [("haiku", "low"), ("sonnet", "max"), ("opus", "high")]
    assert [(it.host, it.model) for it in bound("scout").fallbacks] == [("claude", "")]
    assert bound("scout", host="") is None


def test_explicit_bindings_and_their_fallbacks_are_kept():
    own = {"host": "pi", "fallbacks": [{"host": "gemini"}, {"command": "x"}]}
    assert msgspec.to_builtins(bound("scout", scout=own)) == own | {"fallbacks": tuple(own["fallbacks"])}
    inherited = bound("worker", default=own | {"model": "mine", "effort": "low"})
    assert (inherited.model, inherited.effort) == ("mine", "low")
    assert [it.label for it in inherited.fallbacks] == ["host gemini", "command"]
    assert bound("scout", scout={"none": True}) is None


@pytest.mark.parametrize(
    "message", ["{}", "Look:\r\n```json\r\n{}\r\n```", "<result>\n{}\n</result>", '{{"a": 1}}\n{}']
)
def test_a_result_is_found_at_the_end_of_a_message(message):
    assert contracts.ending(Role.SCOUT, message.format(SCOUTED)).findings == ("app.py:1: here",)


@given(st.sampled_from(Role), st.text(alphabet='{}[]",: \nsumary1'))
def test_any_message_gives_a_result_with_a_summary_or_a_reason(role, message):
    try:
        summary = contracts.ending(role, message).summary
    except ValueError as reason:
        summary = str(reason)
    assert summary.strip()
