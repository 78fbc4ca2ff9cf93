import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.context.migration.checkpoints import examine
from gatepost.context.migration.legacy import LegacyFile
from tests.support.gedpi import PASSED, checkpoint

VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["evidence", "goal"]), inner)
    ),
)


def standings(*texts):
    files = {
        f".ged/runtime/{n}/checkpoints.json": LegacyFile(text.encode())
        for n, text in enumerate(texts)
    }
    return [record.standing for record in examine(files)]


@pytest.mark.parametrize(
    ("text", "standing"),
    [
        (checkpoint(), "active"),
        (
            checkpoint(lifecycleStatus=None, planCheckpoints=[], note="by hand", schemaVersion=3.0),
            "active",
        ),
        ("\ufeff" + checkpoint().replace("\n", "\r\n\t"), "active"),
        (checkpoint(lifecycleStatus="verified", taskCheckpoints=PASSED), "active"),
        ("// mine\n" + checkpoint(link="http://x/*,}").replace("\n}", ", /* done */\n}"), "active"),
        (checkpoint(schemaVersion=2), "active"),
        (checkpoint(schemaVersion=2, taskCheckpoints=PASSED), "ambiguous"),
        (checkpoint(classificationReason="Sub-agent finished - auto-classified"), "ambiguous"),
        (checkpoint(lifecycleStatus="closed"), "inactive"),
        (checkpoint(lifecycleStatus="paused"), "corrupt"),
        (checkpoint(workerRuns={}), "corrupt"),
        (checkpoint(planCheckpoints=None), "corrupt"),
        ("", "corrupt"),
        ("[]", "corrupt"),
        (checkpoint()[:-30], "corrupt"),
        pytest.param("[" * 100_000, "corrupt", id="nested"),
        *(
            (checkpoint(schemaVersion=version), "unsupported")
            for version in (None, "3", True, 1, 4)
        ),
    ],
)
def test_each_record_has_one_standing(text, standing):
    assert standings(text) == [standing]


def test_a_rival_that_may_be_active_leaves_none_to_import():
    assert standings(checkpoint(), checkpoint()) == ["ambiguous", "ambiguous"]
    assert standings(checkpoint(), checkpoint(schemaVersion=2, taskCheckpoints=PASSED)) == [
        "ambiguous",
        "ambiguous",
    ]
    assert standings(checkpoint(), checkpoint(lifecycleStatus="closed"), "{") == [
        "active",
        "inactive",
        "corrupt",
    ]


@given(
    st.dictionaries(
        st.sampled_from([*json.loads(checkpoint()), "clarification", "lifecycleStatus"]), VALUES
    )
)
def test_two_copies_of_any_record_are_never_active(changes):
    assert "active" not in standings(checkpoint(**changes), checkpoint(**changes))
