import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatepost.hosts.settings import jsontext

TEXT = st.text('ab/*"\\é ', max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(TEXT, VALUES, max_size=4)
INDENTS = st.sampled_from([None, 2, "\t"])


@settings(max_examples=60)
@given(OBJECTS, OBJECTS, OBJECTS, INDENTS)
def test_a_changed_text_holds_exactly_the_new_value(shared, old, new, indent):
    text = jsontext.changed(json.dumps(old | shared, indent=indent), shared | new)
    assert json.dumps(json.loads(text), sort_keys=True) == json.dumps(shared | new, sort_keys=True)


@settings(max_examples=60)
@given(OBJECTS, VALUES, INDENTS)
def test_adding_and_then_removing_gives_back_the_same_bytes(theirs, ours, indent):
    before = theirs | {"list": [theirs]}
    text = json.dumps(before, indent=indent)
    added = jsontext.changed(text, theirs | {"list": [theirs, ours], "ours": ours})
    assert jsontext.changed(added, before) == text


@pytest.mark.parametrize(
    "unended", ["{} " + "/* " * 300_000, '"' + '\\"' * 300_000], ids=["comment", "string"]
)
def test_a_comment_or_a_string_that_never_ends_is_refused_without_a_search_from_each_place_in_it(
    unended,
):
    with pytest.raises(ValueError):
        jsontext.loads(unended)


def test_trailing_commas_are_read_only_when_asked_for():
    text = '{"a": [",]", 1, /* , */ ], // last\n}'
    assert jsontext.loads(text, trailing_commas=True) == {"a": [",]", 1]}
    with pytest.raises(ValueError):
        jsontext.loads(text)


@pytest.mark.parametrize(
    "text", ["[ // mine\n1, 2]", "[2, // mine\n1]", "[ // mine\n1, /* too\n*/ 2]"]
)
def test_a_line_comment_before_an_item_that_is_removed_swallows_nothing(text):
    changed = jsontext.changed(text, [2])
    assert jsontext.loads(changed) == [2]
    assert "// mine" in changed


def test_half_a_surrogate_pair_stays_escaped():
    assert jsontext.changed("[1]", ["é\ud83d"]) == '["é\\ud83d"]'


@pytest.mark.parametrize(
    "text",
    [
        '// top\r\n{\r\n\t/* a, } */ "url": "http://a//b", // first\r\n\t"n": 1.50 // last\r\n}\r\n',
        "{\n  // nothing yet\n}\n",
        '{"a": 1, "a": 2}',
    ],
)
def test_comments_line_ends_and_spellings_survive(text):
    before = jsontext.loads(text)
    added = jsontext.changed(text, before | {"ours": {"x": [1]}})
    assert jsontext.loads(added) == before | {"ours": {"x": [1]}}
    assert added.count("\r") in (0, added.count("\n"))
    assert jsontext.changed(added, before) == text
