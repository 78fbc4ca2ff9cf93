"""A check sees exactly the candidate, ready to run."""

import shutil
import subprocess
import sys

import pytest

from gatepost.operations.landing import goal
from tests.support.landing import FAIL, PASS, toml
from tests.support.repo import Repo


def test_only_keep_survives_and_it_is_installed_again_when_a_lock_file_changes(yard, repo):
    setup = f"test -d deps || {{ mkdir deps; cp uv.lock deps; echo ran >> {yard.file('setup')}; }}"
    check = "cmp uv.lock deps/uv.lock && test ! -e litter && touch litter"
    yard.govern(check, files={"uv.lock": "old"}, workspace={"setup": setup, "keep": ["deps"]})
    for name, setups in (("a", 1), ("b", 1), ("uv.lock", 2)):
        repo.branch(f"add-{name}".replace(".", "-"), {name: ""})
        assert yard.land(f"add-{name}".replace(".", "-")).error is None
        assert len(yard.log("setup")) == setups


def test_not_even_keep_survives_a_rejected_candidate(yard, repo):
    check = "test ! -e deps/poison && { [ ! -e evil ] || touch deps/poison; }"
    workspace = {"setup": "mkdir -p deps", "keep": ["deps"]}
    yard.govern(check, f"if [ -e evil ]; then {FAIL}; else {PASS}; fi", workspace=workspace)
    repo.branch("evil", {"evil": ""})
    repo.branch("mended", {"evil": None, "a": ""}, start="evil")
    assert yard.land("evil").error.code == "review-failed"
    assert yard.land("mended").error is None


def test_included_files_reach_the_checks_but_no_commit_and_no_evidence(yard, repo):
    implementer = toml("roles.implementer", command="rm .gitignore; touch a")
    files = {".gitignore": ".env\n.other\n", ".worktreeinclude": b"\xef\xbb\xbf.env \r\n"}
    yard.govern("cat .env && test ! -e .other", files=files, more=implementer)
    repo.write({".env": "DATABASE=very-private\n", ".other": ""})
    goal.add(repo.app(), "Write it")
    assert yard.run().error is None
    assert ".env" not in yard.files
    assert "very-private" not in repo.gatepost("goal", "show", "g1", "--json").stdout + str(
        yard.brief()
    )


def test_a_candidate_cannot_ask_for_more_of_the_users_files(yard, repo):
    yard.govern("test ! -e .env", files={".gitignore": ".env\n"})
    repo.write({".env": "SECRET=1"})
    repo.git("switch", "-qc", "feature")
    repo.commit({".worktreeinclude": ".env\n"})
    yard.land()
    assert yard.log("reviewed")


def test_a_failed_set_up_is_not_a_finding(yard, repo):
    yard.govern(workspace={"setup": "echo no network; false"})
    repo.branch("feature", {"a": ""})
    error = yard.land("feature").error
    assert error.code == "setup-failed"
    assert yard.log("checked") == []
    assert "no network" in error.message
    assert error.next == "gatepost goal retry g1"


@pytest.mark.parametrize("how", ["pth", "finder"])
def test_an_editable_install_does_not_make_checks_pass_on_the_users_code(yard, repo, tmp_path, how):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (site,) = (tmp_path / "env").glob("lib/*/site-packages")
    source = repo.path / "src"
    if how == "pth":
        (site / "shop.pth").write_text(f"{source}\n")
    else:
        finder = (
            f"MAPPING = {{'shop': '{source}/shop'}}\nimport sys; "
            "sys.path.append(MAPPING['shop'][:-5])\n"
        )
        (site / "__editable___shop_finder.py").write_text(finder)
        (site / "shop.pth").write_text("import __editable___shop_finder\n")
    yard.govern(
        f"{tmp_path}/env/bin/python -B -c 'import shop; assert shop.OK'",
        files={"src/shop/__init__.py": "OK = True"},
    )
    repo.branch("feature", {"src/shop/__init__.py": "OK = False"})
    assert "passes on the base" in yard.land("feature").error.message


@pytest.mark.live
def test_a_write_that_confinement_stops_is_named_as_such(yard, repo):
    yard.govern(f"touch '{repo.path}/litter'")
    repo.branch("feature", {"a": ""})
    assert "[workspace] writable" in yard.land("feature").error.message


def test_a_deleted_checkout_is_made_again(yard, repo):
    yard.govern()
    for name in "ab":
        repo.branch(name, {name: ""})
        assert yard.land(name).error is None
        shutil.rmtree(repo.app().places.checkouts)
    listed = [
        line
        for line in repo.git("worktree", "list", "--porcelain").splitlines()
        if line.startswith("worktree")
    ]
    assert len(listed) == len(set(listed))


def with_submodule(yard, tmp_path, **options):
    library = Repo.create(tmp_path / "library")
    yard.repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "lib")
    return yard.govern("test -e lib/README.md", **options)


def test_submodules_are_populated(yard, repo, tmp_path):
    with_submodule(yard, tmp_path)
    repo.branch("feature", {"a": ""})
    assert yard.land("feature").error is None


@pytest.mark.parametrize(
    ("committing", "code"),
    [
        (
            "git -c user.name=a -c user.email=a@example.com commit -qam more",
            "submodule-unavailable",
        ),
        ("true", "submodule-dirty"),
    ],
)
def test_work_that_exists_only_inside_a_submodule_neither_lands_nor_is_cleaned_up(
    yard, repo, tmp_path, committing, code
):
    implementer = toml(
        "roles.implementer", command=f"touch a; cd lib; echo more > README.md; {committing}"
    )
    base = with_submodule(yard, tmp_path, more=implementer, confine=False)
    goal.add(repo.app(), "Write it")
    assert yard.run_to_failure() == code
    assert yard.tip == base
    repo.gatepost("goal", "cancel", "g1")
    (kept,) = repo.app().places.checkouts.glob("*/g1/lib/README.md")
    assert kept.read_text() == "more\n"


@pytest.mark.live
def test_checks_see_lfs_content_and_commits_hold_pointers(yard, repo):
    repo.git("lfs", "install", "--local")
    files = {".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n"}
    yard.govern("grep -q 'real content' big.bin", files=files, remote=True)
    repo.git("remote", "set-url", "origin", yard.remote.path.as_uri())
    repo.branch("feature", {"big.bin": "real content"})
    yard.outside_commit({"b": ""})
    assert yard.land("feature").error is None
    assert yard.remote.git("show", "main:big.bin").startswith("version https://git-lfs")
    assert [path.read_text() for path in yard.remote.path.glob("lfs/objects/*/*/*")] == [
        "real content"
    ]
    assert (repo.path / "big.bin").read_text() == "real content"


def test_what_set_up_builds_outside_keep_is_built_for_each_candidate(yard, repo):
    workspace = {"setup": "mkdir -p deps; cp *.c ext.so", "keep": ["deps"]}
    yard.govern("grep -q good ext.so", files={"ext.c": "good"}, workspace=workspace)
    repo.branch("sound", {"a": ""})
    repo.branch("broken", {"ext.c": "broken"})
    assert yard.land("sound").error is None
    assert "passes on the base" in yard.land("broken").error.message


def test_a_file_that_git_would_renormalise_fails_no_check_and_enters_no_commit(yard, repo):
    repo.commit({"table.csv": b"a,b\r\n"})
    implementer = toml("roles.implementer", command="touch a table.csv")
    yard.govern(
        "touch table.csv", files={".gitattributes": "*.csv text eol=lf\n"}, more=implementer
    )
    goal.add(repo.app(), "Write it")
    assert yard.run().error is None
    assert repo.git("diff", "--name-only", "main~", "main") == "a"


def test_the_base_is_tried_after_the_checks_that_build_what_the_failed_one_needs(yard, repo):
    yard.govern(
        "cp source built",
        files={"source": "good"},
        more=toml("checks.later", run="grep -q good built"),
    )
    repo.branch("broken", {"source": "broken"})
    assert "passes on the base" in yard.land("broken").error.message


def test_a_check_that_builds_runs_again_before_one_that_is_retried(yard, repo):
    yard.govern(
        "touch built", more=toml("checks.later", run=f"test -e built -a -e {yard.file('up')}")
    )
    repo.branch("feature", {"a": ""})
    assert yard.land("feature").error.code == "check-failed"
    (yard.scratch / "up").touch()
    assert yard.land("feature").error is None
