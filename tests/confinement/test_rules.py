import os
import sys
import tempfile
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from gatepost.app.sandbox import sandbox
from gatepost.confinement.mechanisms import seatbelt
from gatepost.confinement.rules import access_to, with_checkout

paths = st.lists(st.sampled_from(["a", "a b", "b"]), min_size=1, max_size=4).map(
    lambda parts: "/".join(["", *parts])
)


@given(st.dictionaries(paths, st.sampled_from(["hidden", "read", "layer", "write"])), paths)
def test_leaving_out_needless_rules_changes_no_access_and_parents_come_first(rules, path):
    needed = with_checkout(rules, Path(tempfile.gettempdir(), "no such checkout"), writes=True)
    assert access_to(path, needed) == access_to(path, rules)
    order = list(needed)
    assert not any(
        earlier.startswith(f"{rule}/") for at, rule in enumerate(order) for earlier in order[:at]
    )


def test_a_path_is_never_part_of_a_seatbelt_profile():
    path = '/x") (allow default) ("'
    _, _, profile, *parameters = seatbelt({path: "hidden"})
    assert path not in profile
    assert parameters == ["-D", f"P0={path}", "--"]


def test_a_worktree_is_protected_even_if_it_was_added_after_the_sandbox_was_made(repo, tmp_path):
    repo.govern("")
    app = repo.app()
    box = sandbox(app, app.policy)
    box.mechanism = "seatbelt" if sys.platform == "darwin" else "landlock"
    repo.git("worktree", "add", "--quiet", "--detach", tmp_path / "später da")
    with box.confine(["true"], {}, repo.path, writes=True) as (argv, _):
        assert any(word.endswith(f"{tmp_path.resolve()}/später da") for word in argv)


def test_with_confinement_off_the_evidence_says_so_and_credentials_are_still_withheld(repo):
    repo.govern("[workspace]\nconfine = false")
    app = repo.app()
    box = sandbox(app, app.policy)
    with box.confine(["true"], {**os.environ, "GH_TOKEN": "x"}, repo.path, writes=False) as (
        argv,
        env,
    ):
        assert box.mechanism == "none"
        assert argv == ["true"]
        assert env == dict(os.environ)
