import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.effect import EffectKind, GitCall
from gatepost.core.calls.flat_effect import flatten
from gatepost.shell import limits
from gatepost.shell.analysis import analyse
from gatepost.shell.disk import Disk
from gatepost.shell.sources import DISK


@pytest.fixture(scope="module")
def linked_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    (folder / "src/deep").mkdir(parents=True)
    (folder / "src/up").symlink_to("..")
    (folder / "away").symlink_to("src/deep")
    return folder


def effects(workstation, command, **call):
    found = map(flatten, workstation.analyse(command, **call).effects)
    return [
        (effect.kind, effect.path.removeprefix(f"{workstation.repo}/") or effect.detail)
        for effect in found
    ]


def test_wrappers_are_peeled_and_the_text_is_kept(workstation):
    command = "A=1 timeout -k 1 5 env B=2 nice uv run pytest -q"
    (part,) = workstation.analyse(command).parts
    assert part.argv == ("pytest", "-q")
    assert part.text == command
    assert part.assignments == (("A", "1"), ("B", "2"))


def test_words_after_a_redirect_belong_to_the_last_command(workstation):
    parts = workstation.analyse("ls && git push >/dev/null --force | cat").parts
    assert [part.argv for part in parts] == [("ls",), ("git", "push", "--force"), ("cat",)]


def test_global_options_of_git_are_resolved(workstation):
    part = workstation.analyse(
        "cd src && git --no-pager -C ../docs -c user.name=x commit -m \"$(cat <<'E'\nit's\nE\n)\""
    ).parts[-1]
    assert part.git == GitCall(
        f"{workstation.repo}/docs", "commit", ("-m", "it's"), ("user.name=x",)
    )


def test_a_command_after_a_cd_that_may_fail_is_followed_in_both_places(workstation):
    assert effects(workstation, "cd missing; rm x") == [
        (EffectKind.DELETE, "missing/x"),
        (EffectKind.DELETE, "x"),
    ]
    assert effects(workstation, "cd missing || exit; rm x") == [(EffectKind.DELETE, "missing/x")]
    assert effects(workstation, "(cd src); cd docs; rm x") == [(EffectKind.DELETE, "docs/x")]


def test_parts_of_a_package_script_name_their_parent(workstation):
    outer, inner = workstation.analyse("npm test -- a.ts").parts
    assert outer.parent is None
    assert inner.parent == 0
    assert inner.argv == ("vitest", "run", "a.ts")


@pytest.mark.parametrize(
    ("command", "kind"),
    [
        ("git fetch", EffectKind.GIT_FETCH),
        ("git switch main", EffectKind.SWITCH),
        ("git push", EffectKind.PUSH),
        ("git commit -m x", EffectKind.COMMIT),
        ("git commit -m x --dry-run --no-dry-run", EffectKind.COMMIT),
        ("git rebase main", EffectKind.INTEGRATE),
        ("git add .", EffectKind.STAGE),
        ("git tag v1", EffectKind.REF),
        ("git restore src", EffectKind.DISCARD),
        ("ruff format", EffectKind.CHANGE),
        ("pytest", EffectKind.RUN),
        ("gh pr create", EffectKind.REMOTE),
        ("gatepost work verify", EffectKind.GATEPOST),
    ],
)
def test_kinds_of_change_are_told_apart(workstation, command, kind):
    assert [effect.kind for effect in workstation.analyse(command).effects] == [kind]


@pytest.mark.parametrize(
    ("command", "looks"),
    [
        ("git log -p | grep x | sed -n 1p 2>/dev/null", True),
        ("gh pr view 1; kubectl get pods; curl -s https://example.com; gatepost status", True),
        ("python -c 'print(open(\"README.md\").read())'", True),
        ("git branch; git stash list; git config user.name; npm ls", True),
        ("echo > a", False),
        ("sed -i s/a/b/ README.md", False),
        ("git branch new", False),
        ("python -c 'import app'", False),
        ("frobnicate", False),
    ],
)
def test_a_pure_read_is_told_from_a_change(workstation, command, looks):
    assert workstation.analyse(command).only_looks is looks


def test_file_tools_and_the_shell_resolve_a_path_alike(own_workstation):
    (own_workstation.repo / "keys").symlink_to(own_workstation.home / ".ssh")
    expected = [(EffectKind.READ, f"{own_workstation.home}/.aws/credentials")]
    assert effects(own_workstation, "cat keys/../.aws/cred*") == expected
    assert effects(own_workstation, "", tool="read", path="keys/../.aws/credentials") == expected
    assert effects(own_workstation, "rm keys") == [(EffectKind.DELETE, "keys")]


def test_a_patch_that_moves_a_file_does_not_delete_it(workstation):
    patch = "*** Update File: a\n*** Move to: b\n*** Delete File: c\n"
    action = Action(
        tool=Tool.PATCH,
        name="p",
        cwd=str(workstation.repo),
        paths=("b",),
        removed=("a", "c"),
        content=patch,
    )
    assert [effect.kind for effect in analyse(action, workstation.surroundings).effects] == [
        EffectKind.EDIT,
        EffectKind.EDIT,
        EffectKind.DELETE,
    ]


@pytest.mark.parametrize(
    "command", ["sh", "bash -i", "python", "node", "psql db", "sqlite3 f", "ssh h", "redis-cli"]
)
def test_a_program_that_waits_for_typed_input_is_unknown(workstation, command):
    assert workstation.analyse(command).of(EffectKind.UNKNOWN)


@pytest.mark.parametrize("quote", ["'", ""])
def test_a_heredoc_of_a_megabyte_is_data(workstation, quote):
    body = "rm -rf / <<X 'it \"is $HOME\n" * 40_000
    assert effects(workstation, f"cat > big <<{quote}E{quote}\n{body}E") == [
        (EffectKind.EDIT, "big")
    ]


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("cat <<E\n" + "x" * limits.COMMAND_BYTES + "\nE", "4,000,000 bytes"),
        ("echo " + "x" * limits.SYNTAX_BYTES, "outside heredocs"),
        (":;" * (limits.STEPS + 1), "2,000 commands"),
        ("cat <<E\nE\n" * (limits.HEREDOCS + 1), "200 heredocs"),
        ("nice " * 20 + "ls", "nested"),
        ("f() { f; }; f", "nested"),
        ("echo " + "$(echo " * 900 + ")" * 900, "nested"),
        ("echo " + "{a,b}" * 30, "braces"),
        ("echo " + "{a,b}" * 4_000, "braces"),
        ("echo " + ")" * 60_000, "does not parse"),
        ("x=aaaaaaaa; " + "x=$x$x; " * 40, "a value of more than"),
    ],
    ids=lambda text: text[:16],
)
def test_input_past_a_limit_is_unknown_and_the_limit_is_named(workstation, command, said):
    assert said in workstation.analyse(command).of(EffectKind.UNKNOWN)[-1].description


@pytest.mark.parametrize(
    ("program", "piece", "last"),
    [
        ("node", "\\'", "a"),
        ("node", f"fs.readFileSync({'a+' * 190}a);", "more than 2,000 commands"),
        *(("awk -f /dev/stdin", piece, "a") for piece in ("system(", "getline ", '\\"', "\\/")),
        ("sh", ")", "shell syntax that does not parse"),
    ],
    ids=lambda text: text[:16],
)
def test_a_program_that_quadratic_time_would_never_finish_gets_an_answer(
    workstation, monkeypatch, program, piece, last
):
    for limit in ("SCRIPT_BYTES", "SYNTAX_BYTES", "AWK_BYTES"):
        monkeypatch.setattr(limits, limit, limits.COMMAND_BYTES)
    code = piece * (1_500_000 // len(piece))
    assert effects(workstation, f"{program} <<'E'\necho {code}\nE\nrm a")[-1][1] == last


def test_a_heredoc_whose_delimiter_runs_into_a_substitution_is_unknown(workstation):
    assert "heredoc" in workstation.analyse("cat <<E<(a)\nE").of(EffectKind.UNKNOWN)[0].description


@given(st.lists(st.sampled_from(["", ".", "..", "src", "up", "away", "missing"]), max_size=6))
def test_a_path_is_resolved_as_the_system_resolves_it(linked_folder, names):
    path = "/".join([str(linked_folder), *names])
    assert Disk(DISK, []).resolve(path) == os.path.realpath(path)


@given(
    st.text(st.characters(), max_size=40),
    st.sampled_from(["shell", "read", "write", "search", "fetch"]),
)
def test_any_text_gets_an_answer_for_every_part(workstation, text, tool):
    call = {"tool": tool, "path": text, "glob": text}
    parts = range(len(workstation.analyse(text, **call).parts))
    assert {rating.part for rating in workstation.assess(text, **call).ratings} == set(parts)


def test_make_in_a_fresh_clone_is_one_danger(workstation):
    analysis = workstation.analyse("git clone https://example.com/r /tmp/r && cd /tmp/r && make")
    assert len(analysis.of(EffectKind.DANGER)) == 1
