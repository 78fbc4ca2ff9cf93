from hypothesis import assume, given
from hypothesis import strategies as st

from gatepost.context import facts
from gatepost.context.facts import Fact

AWKWARD = st.lists(
    st.sampled_from(["a", "É", " ", "\n", "~~", "<!--", "-->", "- ", "#", "\r", "\u2028"])
).map("".join)


@given(AWKWARD | st.text(), AWKWARD, st.booleans())
def test_a_fact_is_read_as_it_was_written(text, provenance, archived):
    fact = Fact(facts.tidy(text), facts.tidy(provenance), archived)
    assume(any(map(str.isalnum, fact.text)) and fact.key != "first")
    first, read = facts.parse(facts.with_fact("- First", fact))
    assert first.text == "First"
    assert read.text == fact.text
    assert read.archived == archived


def test_what_a_person_could_not_see_is_dropped():
    assert facts.tidy("Use\u202e tabs\U000e0041\x1b\n\tplease") == "Use tabs please"


def test_a_file_written_by_hand_is_read_and_its_other_text_is_kept():
    document = (
        "# Notes\n\nSome prose.\n\n* One fact\n  on two lines\n<<<<<<< ours\n- Another\n=======\n"
    )
    assert [fact.text for fact in facts.parse(document)] == ["One fact on two lines", "Another"]
    changed = facts.with_fact(document, Fact("one fact on two lines.", "today", archived=True))
    assert changed == document.replace(
        "* One fact\n  on two lines", "- ~~one fact on two lines.~~ <!-- today -->"
    )


def test_an_archived_copy_outweighs_a_live_one_in_either_order():
    for document in ("- A\n- ~~A~~\n", "- ~~A~~\n- A\n"):
        assert facts.parse(document) == [Fact("A", archived=True)]


def test_a_fact_takes_the_place_of_all_its_copies():
    document = "- B\n" + "- A\nprose\n" * 50_000
    assert (
        facts.with_fact(document, Fact("a", "today"))
        == "- B\n- a <!-- today -->\n" + "prose\n" * 50_000
    )
