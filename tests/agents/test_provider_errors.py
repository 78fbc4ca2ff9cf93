import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.core.provider_errors import delay_in, downtime_in, sentence


@pytest.mark.parametrize(
    ("text", "is_outage"),
    [
        ('429: {"code":429,"message":"Slow down."}', True),
        ("unexpected status 503 Service Unavailable: Away, url: http://127.0.0.1:401/v1", True),
        ("Connection error.: connect ECONNREFUSED 127.0.0.1:41633", True),
        ("You have hit your ChatGPT usage limit (plus plan).", True),
        ('403: {"message":"A quota project is not set."}', False),
        ("The prompt is longer than 500 tokens.", False),
    ],
)
def test_a_status_decides_what_is_an_outage_and_words_do_without_one(text, is_outage):
    assert (downtime_in(text) is not None) is is_outage


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("Suggested retry after 7200s.]", 7200),
        ("Please try again in 6m1.5s.", 361.5),
        ("Try again in ~12 min.", 720),
        ("Your quota will reset after 1h2m3s.", 3723),
        ("try again in 2 days 3 hours", 183600),
        ("Please try again in 250ms.", 0.25),
        ("Please try again in a moment.", None),
    ],
)
def test_a_delay_is_read_in_each_providers_words(text, seconds):
    assert delay_in(text) == seconds


def test_an_absurd_delay_counts_as_none():
    assert downtime_in("429: retry in 9999999 hours").until == 0
    assert downtime_in("429: retry in 1 hour").until > time.time()


def test_the_sentence_is_taken_out_of_the_providers_json():
    text = '503: {"type":"error","error":{"code":503,"message":"We are\\naway."}} (twice)'
    assert sentence(text) == "503: We are away. (twice)"


@given(st.text('{}[]":,\\ errormsag429\n'))
def test_any_text_gives_one_line(text):
    downtime_in(text)
    assert "\n" not in sentence(text)
