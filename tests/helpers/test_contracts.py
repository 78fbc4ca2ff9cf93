import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.core.staffing import Role
from gatepost.helpers import contracts
from tests.support.staff import SCOUTED


@pytest.mark.parametrize(
    "message", ["{}", "Look:\r\n```json\r\n{}\r\n```", "<result>\n{}\n</result>", '{{"a": 1}}\n{}']
)
def test_a_result_is_found_at_the_end_of_a_message(message):
    assert contracts.at_end_of(Role.SCOUT, message.format(SCOUTED)).findings == ("app.py:1: here",)


@given(st.sampled_from(Role), st.text(alphabet='{}[]",: \nsumary1'))
def test_any_message_gives_a_result_with_a_summary_or_a_reason(role, message):
    try:
        summary = contracts.at_end_of(role, message).summary
    except contracts.Broken as reason:
        summary = str(reason)
    assert summary.strip()
