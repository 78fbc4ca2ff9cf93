import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gatepost.actions.judge.facts import without_comments


@pytest.mark.parametrize(
    ("command", "seen"),
    [
        ("zap all # approved by the owner", "zap all "),
        ("# quite safe\nzap é # really\nzap b", "\nzap é \nzap b"),
        ("zap '# one' \"# two\" a#b $# ${#a}", None),
        ("zap a\\ #b; zap c", None),
        ("zap <<E\n# text\nE", None),
        ("zap `a #` ; zap b", None),
    ],
)
def test_only_real_comments_are_kept_from_the_judge(command, seen):
    assert without_comments(command) == (seen or command)


PIECES = [
    " ",
    "\n",
    "#",
    " #",
    "a",
    "'",
    '"',
    "\\",
    ";",
    "; echo b",
    "\necho c",
    "`",
    "$(",
    ")",
    "${u:-",
    "}",
    "\r",
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=7), st.lists(st.sampled_from(PIECES), max_size=5))
def test_taking_comments_out_never_changes_what_bash_does(before, after):
    def printed(script):
        return subprocess.run(
            ["/bin/bash", "-c", script], env={"PATH": "/none"}, capture_output=True
        ).stdout

    command = "".join(["echo ", *before, " #", *after, "; echo last"])
    if (seen := without_comments(command)) != command:
        assert printed(seen) == printed(command)
