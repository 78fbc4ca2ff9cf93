import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.config.layers import Layer, load
from gatepost.config.patterns import matching
from gatepost.core.error import Exit, GatepostError


def policy(*texts):
    return load(
        Layer("the file", text if isinstance(text, bytes) else text.encode(), "edit")
        for text in texts
    )


def test_later_layers_win_setting_by_setting_and_rules_add_up():
    first = '[land]\nwindow = 2\njobs = 3\n[rules]\ndeny = ["a"]\n[roles.reviewer]\nhost = "claude"'
    merged = policy(
        first, '[land]\njobs = 4\n[rules]\ndeny = ["b"]\n[roles.reviewer]\ncommand = "x"'
    )
    assert merged.land.window == 2
    assert merged.land.jobs == 4
    assert merged.rules.deny == ("a", "b")
    assert merged.binding("reviewer").command == "x"
    assert merged.binding("reviewer").host is None


def test_a_bom_and_crlf_read_like_a_clean_file():
    assert policy('\ufeff[checks]\r\ntest = "é"\r\n') == policy('[checks]\ntest = "é"\n')


def test_roles_fall_to_the_default_and_a_reviewer_to_a_person():
    assert policy("").binding("reviewer").person
    assert policy("").binding("planner") is None
    bound = policy('[roles.default]\ncommand = "x"\n[roles.planner]\nnone = true')
    assert [bool(bound.binding(role)) for role in ("reviewer", "planner", "tester")] == [
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[land]\nwindwo = 1", "Unknown key `windwo` in `land`. Did you mean `window`?"),
        ("[cheks]", "Did you mean `checks`?"),
        ('[checks]\ne2e = { run = "x", timout = 1 }', "Did you mean `timeout`?"),
        ('[roles.reveiwer]\ncommand = "x"', "Did you mean `reviewer`?"),
        ('[roles.reviewer]\ncomand = "x"', "Did you mean `command`?"),
        ("[land]\nwindow = 0", "`land.window`"),
        ("[land", "line 1"),
        ("[land]".encode("utf-16"), "UTF-8"),
        ("a = " + "[" * 100_000, "nested"),
        ("#" * 2_000_000, "larger"),
        ('[checks]\na = { run = "x", paths = ["!"] }', "`!` is not a gitignore pattern"),
        ('[land]\nprotect = ["[z-a]"]', "`[z-a]` is not a gitignore pattern"),
        ("[guards]\nexempt.secrets = ['keys\\']", "is not a gitignore pattern in `guards.exempt`"),
        ('[checks]\na = "x\\u0000"', "`checks.a.run` holds a NUL"),
    ],
    ids=range(14),
)
def test_a_mistake_is_named(text, said):
    with pytest.raises(GatepostError) as caught:
        policy(text + "\n" if isinstance(text, str) else text)
    assert said in caught.value.problem.message
    assert caught.value.exit is Exit.USAGE


TABLES = st.sampled_from(
    ["checks", "checks.a", "land", "roles", "roles.default", "rules", "on_error", "workspace"]
)
KEYS = st.sampled_from(
    ["run", "at", "deny", "window", "host", "command", "role", "keep", "fallbacks", "x"]
)
VALUES = st.sampled_from(
    ['"x"', '""', "1", "-1", "true", "[]", '["x"]', "[1]", "{}", "{x = 1}", "[{x = 1}]", "nan"]
)


@given(st.lists(st.tuples(TABLES, KEYS, VALUES), max_size=3))
def test_any_layers_give_a_policy_or_a_clear_error(entries):
    try:
        assert (
            policy(*(f"[{table}]\n{key} = {value}\n" for table, key, value in entries)).land.window
            >= 1
        )
    except GatepostError as error:
        assert error.code == "bad-config"


@given(st.text("!./*-a[]\\ #?^", max_size=5))
def test_a_pattern_that_is_accepted_can_be_used(pattern):
    try:
        protected = policy(f"[land]\nprotect = ['{pattern}']").land.protect
    except GatepostError as error:
        assert "not a gitignore pattern" in error.problem.message
    else:
        assert matching(protected, ["a"]) in ([], ["a"])
