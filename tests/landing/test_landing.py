"""One branch, from `land` to the target."""

import json
import os
import random

import pytest

from gatepost.core.goals.goal import Step
from gatepost.core.goals.history import Built, Checked
from gatepost.surfaces import mcp
from tests.support.landing import FAIL, PASS, toml


def test_the_commit_that_lands_is_the_one_that_was_checked_and_reviewed(yard, repo):
    base = yard.govern("echo all good")
    commit = repo.branch("feature", {"a.txt": "a\n"})
    ran = repo.gatepost("land", "feature")
    assert [yard.tip] == yard.log("checked") == yard.log("reviewed") == [commit]
    assert "landed exactly" in ran.stdout
    assert yard.goal().step is Step.DONE
    brief = yard.brief()
    assert brief["base"] == base
    assert brief["candidate"] == commit
    assert "+a" in brief["diff"]
    assert "Add feature" in brief["goal"]
    assert "may land" in brief["instructions"]
    assert [(it["name"], it["exit_code"], it["output"]) for it in brief["checks"]] == [
        ("test", 0, "all good\n")
    ]
    assert "check test passed" in repo.gatepost("goal", "show", "g1").stdout
    repo.gatepost("audit")


def test_a_failed_check_stops_the_review_and_says_how_the_base_does(yard, repo):
    base = yard.govern("echo looking; test ! -e bad")
    commit = repo.branch("feature", {"bad": ""})
    error = repo.gatepost("land", "feature", "--json", code=1).json["error"]
    assert error["code"] == "check-failed"
    assert "passes on the base" in error["message"]
    assert yard.tip == base
    assert yard.log("checked") == [commit, base]
    assert yard.log("reviewed") == []
    failure = yard.goal().failure
    assert failure.tip == base
    assert failure.output == "looking\n"
    repo.git("branch", "-D", "feature")
    assert repo.git("for-each-ref", "--contains", commit, "refs/gatepost")
    yard.run()
    assert len(yard.log("checked")) == 2


def test_a_check_that_fails_on_the_base_too_can_be_waived_for_one_candidate(yard, repo):
    yard.govern("false")
    commit = repo.branch("feature", {"a": ""})
    error = yard.land("feature").error
    assert "fails on the base too" in error.message
    assert error.next.startswith("gatepost goal waive g1 test")
    assert "`test`" in repo.gatepost("goal", "waive", "g1", "tset", "--reason", "x", code=2).stderr
    repo.gatepost("goal", "waive", "g1", "test", "--reason", "red for weeks")
    yard.run()
    assert yard.tip == commit
    assert yard.brief()["waived"] == ["test"]
    assert "waived" in repo.gatepost("audit", code=1).stdout
    repo.branch("next", {"b": ""})
    assert yard.land("next").error.code == "check-failed"


def test_a_waiver_does_not_follow_a_refreshed_candidate(yard, repo):
    yard.govern("false")
    repo.branch("feature", {"a": ""})
    yard.land("feature")
    moved = yard.outside_commit({"b": ""})
    repo.gatepost("goal", "waive", "g1", "test", "--reason", "red")
    assert yard.run_to_failure() == "check-failed"
    assert yard.tip == moved


@pytest.mark.parametrize(
    ("reviewer", "code"),
    [
        (FAIL, "review-failed"),
        ("echo looks good to me", "unreadable-answer"),
        (f"{PASS}; echo bye", "unreadable-answer"),
        ("""echo '{"verdict": "PASS"}'""", "unreadable-answer"),
        (f"{PASS}; exit 1", "provider-error"),
        (f"{PASS}; sleep 600", "stalled"),
        ("cat; while echo thinking; do sleep 0.1; done", "timed-out"),
    ],
)
def test_nothing_but_a_readable_pass_lands(yard, repo, reviewer, code):
    limits = {"stalled": {"stall": 2}, "timed-out": {"timeout": 2}}
    base = yard.govern(reviewer=reviewer, **limits.get(code, {}))
    commit = repo.branch("feature", {"a": ""})
    assert yard.land("feature").error.code == code
    goal = yard.goal()
    assert yard.tip == base
    assert goal.step == Step.FAILED
    assert goal.candidate.commit == commit
    assert yard.log("reviewed") == [commit]
    assert bool(goal.failure.output) == (code != "review-failed")


def test_a_no_stands_until_an_operator_retries(yard, repo):
    yard.govern(reviewer=f"if [ -e {yard.file('mood')} ]; then {PASS}; else {FAIL}; fi")
    commit = repo.branch("feature", {"a": ""})
    yard.land("feature")
    (yard.scratch / "mood").touch()
    repo.git("branch", "alias", "feature")
    assert yard.land("alias").error.code == "review-failed"
    repo.gatepost("goal", "cancel", "g1")
    assert yard.land("feature").error.code == "review-failed"
    assert len(yard.log("reviewed")) == 1
    repo.gatepost("goal", "retry", "g2", "--notes", "look again")
    yard.run()
    assert yard.tip == commit
    assert yard.log("checked") == [commit]
    assert yard.brief()["notes"] == ["look again"]


def test_two_branches_from_one_old_base_both_survive(yard, repo):
    yard.govern(remote=True)
    repo.branch("a", {"a": ""})
    repo.git("switch", "-qc", "b")
    repo.commit({"b": ""}, "One\n\nWith a body, é")
    mine = repo.commit({"b2": ""}, "Two")
    yard.land("a")
    yard.land()
    assert {"a", "b", "b2"} <= set(yard.files)
    assert repo.tip("b") == mine
    assert yard.tip == yard.log("checked")[-1] == yard.log("reviewed")[-1] == repo.tip("main")
    layout = ("log", "-2", "--format=%an %ad %B")
    assert repo.git(*layout, "main") == repo.git(*layout, "b", "--")
    assert "rebased" in yard.brief()["rewrites"][0]
    assert yard.land("b").error is None
    assert len(yard.log("reviewed")) == 2


@pytest.mark.parametrize("strategy", ["rebase", "merge", "squash"])
@pytest.mark.parametrize("in_one_train", [False, True])
def test_a_commit_that_undoes_part_of_one_that_landed_rewritten_is_not_lost(
    yard, repo, strategy, in_one_train
):
    yard.govern(files={"limit": "1"})
    repo.branch("lower", {"debug": "", "limit": "9"})
    repo.branch("upper", {"debug": None, "limit": "1", "new": ""}, start="lower")
    yard.outside_commit({"other": ""})
    if not in_one_train:
        yard.land("lower")
    assert yard.land("lower", "upper", strategy=strategy).error is None
    assert "debug" not in yard.files
    assert "new" in yard.files
    assert repo.git("show", "main:limit") == "1"


@pytest.mark.parametrize("seed", range(3))
def test_a_rebuilt_branch_is_what_git_rebase_makes_of_it(yard, repo, seed):
    chance = random.Random(seed)
    names = "abc"
    yard.govern(files=dict.fromkeys(names, "0"))
    repo.git("switch", "-qc", "feature")
    commits = [
        repo.commit({chance.choice(names): chance.choice("012")}, f"Step {n}") for n in range(6)
    ]
    repo.git("switch", "-q", "main")
    repo.commit({"other": ""})
    repo.git("cherry-pick", "--allow-empty", commits[0])
    base = yard.tip
    assert yard.land("feature").error is None
    repo.git("rebase", "-q", "--reapply-cherry-picks", base, "feature")
    story = ("log", "--format=%T %s")
    assert repo.git(*story, f"{base}..main") == repo.git(*story, f"{base}..feature")


def test_a_branch_that_is_handed_in_again_replaces_its_queued_commit(yard, repo):
    yard.govern(f"[ ! -e oops ] || {yard.hold('check')}")
    repo.git("switch", "-qc", "feature")
    repo.commit({"oops": "", "a": ""})
    landing = yard.start("land")
    yard.reach("check")
    landing.kill()
    repo.git("rm", "-q", "oops")
    repo.git("commit", "-q", "--amend", "--no-edit")
    yard.land()
    assert yard.tip == repo.tip("feature")
    assert yard.goal().step == Step.CANCELLED


def test_a_policy_that_cannot_be_read_does_not_land(yard, repo):
    yard.govern()
    repo.branch("feature", {"gatepost.toml": "[land]\nwindw = 3\n"})
    error = yard.land("feature").error
    assert error.code == "bad-config"
    assert error.next == "gatepost land feature"
    assert "`window`" in error.message


def test_a_target_that_moves_during_the_checks_is_a_refresh(yard, repo):
    yard.govern(yard.hold("check"), remote=True)
    first = repo.branch("feature", {"a": ""})
    landing = yard.start("land", "feature")
    yard.reach("check")
    moved = yard.outside_commit({"b": ""})
    yard.release("check")
    assert landing.wait() == 0
    assert yard.log("checked") == [first, yard.tip]
    assert yard.log("reviewed") == [yard.tip]
    built = yard.facts(Built)[-1]
    assert built.replaces.commit == first
    assert built.candidate.base == moved
    assert built.candidate.commit == yard.tip


def test_a_branch_that_has_moved_on_is_not_refreshed(yard, repo):
    yard.govern(reviewer=None)
    repo.branch("feature", {"a": ""})
    yard.land("feature")
    yard.outside_commit({"b": ""})
    repo.git("switch", "-q", "feature")
    repo.commit({"c": ""})
    assert yard.run_to_failure() == "branch-moved"
    assert yard.land().error.code == "verdict-needed"
    assert yard.goal().step is Step.CANCELLED


def test_a_rewritten_target_is_not_rebased_onto(yard, repo):
    base = yard.govern(reviewer=None)
    repo.commit({"dropped": ""})
    repo.branch("feature", {"a": ""})
    yard.land("feature")
    repo.git("reset", "-q", "--hard", base)
    yard.outside_commit({"b": ""})
    assert yard.run_to_failure() == "target-rewritten"


def test_a_target_that_was_rewound_does_not_get_its_dropped_commit_back(yard, repo):
    base = yard.govern(reviewer=None)
    repo.commit({"dropped": ""})
    repo.branch("feature", {"a": ""})
    yard.land("feature")
    repo.git("reset", "-q", "--hard", base)
    assert yard.run_to_failure() == "target-rewritten"


@pytest.mark.parametrize(("strategy", "parents"), [("merge", 2), ("squash", 1)])
def test_other_histories_are_built_first_and_judged_afterwards(yard, repo, strategy, parents):
    yard.govern()
    repo.branch("side", {"s": ""})
    repo.branch("feature", {"a": ""})
    repo.git("switch", "-q", "feature")
    repo.git("merge", "-q", "--no-edit", "side")
    repo.git("switch", "-q", "main")
    moved = yard.outside_commit({"b": ""})
    assert yard.land("feature").error.next == "gatepost land --strategy merge feature"
    assert yard.land("feature", strategy=strategy).error is None
    assert yard.log("checked") == yard.log("reviewed") == [yard.tip]
    assert {"a", "b", "s"} <= set(yard.files)
    assert repo.tip("main^") == moved
    assert len(repo.tip("main^@").split()) == parents


def test_a_bare_land_on_the_target_judges_what_the_remote_lacks(yard, repo):
    yard.govern("test ! -e bad", remote=True)
    assert "Nothing to land" in repo.gatepost("land").stdout
    good = repo.commit({"a": ""})
    yard.land()
    repo.commit({"bad": ""})
    assert yard.land().error.code == "check-failed"
    assert yard.tip == good


def test_checks_are_limited_by_paths_and_by_gate(yard, repo):
    more = toml("checks.web", run="false", paths=["web/**"]) + toml(
        "checks.quick", run="false", at=["commit"]
    )
    yard.govern(more=more)
    repo.branch("docs", {"docs/web": ""})
    repo.branch("web", {"web/x": ""})
    assert [it.step for it in yard.land("docs", "web").goals] == [Step.DONE, Step.FAILED]


def test_a_check_that_rewrites_the_tree_has_not_judged_it(yard, repo):
    yard.govern("echo formatted > README.md")
    repo.branch("feature", {"a": ""})
    assert "changed README.md" in yard.land("feature").error.message


def test_a_pass_is_reused_for_the_same_tree(yard, repo):
    yard.govern(reviewer=FAIL)
    repo.branch("one", {"a": ""})
    repo.branch("two", {"a": ""})
    yard.land("one")
    yard.land("two")
    assert len(yard.log("checked")) == 1
    assert yard.facts(Checked, "g2")[0].reused


def test_landing_unchecked_or_unreviewed_is_an_explicit_setting(yard, repo):
    yard.govern(None, None, more=toml("roles.reviewer", none=True))
    repo.branch("feature", {"a": ""})
    assert repo.gatepost("land", "feature", "--json", code=2).json["error"]["code"] == "no-checks"
    yard.govern(None, None, more=toml("roles.reviewer", none=True), unchecked=True)
    repo.gatepost("land", "feature")
    story = repo.gatepost("goal", "show", "g1").stdout
    assert "no checks" in story
    assert "no reviewer" in story


@pytest.mark.one_machine
def test_a_secret_in_any_commit_is_never_pushed(yard, repo):
    base = yard.govern(remote=True)
    token = "ghp_" + "a1B2" * 9
    repo.git("switch", "-qc", "feature")
    repo.commit({"config": f"token = {token}\n"})
    commit = repo.commit({"config": "token =\n"})
    ran = repo.gatepost("land", code=1)
    assert yard.code() == "secret"
    assert token not in ran.text
    assert not yard.log("reviewed")
    repo.gatepost(
        "goal", "force-integrate", "g1", "--candidate", commit, "--reason", "hurry", code=1
    )
    assert yard.remote.git("rev-list", "--all", f"^{base}") == ""


@pytest.mark.parametrize(
    ("args", "said"),
    [
        (["land", "featur"], "Did you mean `feature`?"),
        (["goal", "show", "g9"], "There is no goal g9"),
        (["goal", "add", " "], "needs a text"),
        (["check", "feature..main"], "earlier base"),
        (["lnad"], "Did you mean `land`?"),
    ],
)
def test_a_wrong_call_names_the_cause_and_the_way_on(yard, repo, args, said):
    yard.govern()
    repo.branch("feature", {"a": ""})
    error = repo.gatepost(*args, "--json", code=2).json["error"]
    assert said in error["message"]
    assert error["next"]
    assert set(error) == {"code", "message", "next"}


def test_text_from_a_branch_cannot_drive_the_terminal(yard, repo):
    yard.govern(r"printf '\033]0;title\007\033[2J'; false")
    repo.git("switch", "-qc", "feature")
    repo.commit({"caf\udce9": ""}, "\x1b[2Jwiped")
    for args in (["land"], ["goal", "show", "g1"], ["goal", "list"]):
        assert "\x1b" not in repo.gatepost(*args, code=1 if args == ["land"] else 0).text


@pytest.mark.one_machine
def test_an_agents_land_tool_queues_a_branch_and_lands_nothing_by_itself(yard, repo):
    base = yard.govern()
    commit = repo.branch("feature", {"a": ""})
    for _ in range(2):
        result = mcp.ToolCall("land", {"branches": ["feature"]}, repo.path, dict(os.environ)).run()
        answer = json.loads(result.text)
        assert [(it["id"], it["step"]) for it in answer["goals"]] == [("g1", "quality")]
        assert not result.is_error
    assert "gatepost run" in answer["notes"][0]
    assert yard.tip == base
    assert yard.log("checked") == []
    assert yard.run().error is None
    assert yard.tip == commit
    assert yard.log("reviewed") == [commit]
    assert "Nothing to land" in repo.gatepost("goal", "submit", "feature").stdout


@pytest.mark.one_machine
def test_nothing_to_land_says_why(yard, repo):
    yard.govern()
    assert "main is the target" in repo.gatepost("land").stdout
    repo.git("switch", "--quiet", "--create", "feature")
    assert repo.gatepost("land").stdout == "Nothing to land: main has all of feature.\n"
    repo.write({"forgotten": ""})
    assert "not committed" in repo.gatepost("goal", "submit").stdout
    assert "not committed" not in repo.gatepost("land", "main").stdout


def test_endless_limits_are_no_limits(yard, repo):
    yard.govern(more="[checks.slow]\nrun = 'true'\ntimeout = inf\n")
    repo.write(
        {
            ".git/gatepost/config.toml": (
                "[land]\nsign_timeout = inf\nstall = 1e300\nwindow = 9223372036854775807"
            )
        }
    )
    repo.branch("feature", {"a": ""})
    yard.outside_commit({"b": ""})
    assert yard.land("feature").error is None
    assert {"a", "b"} <= set(yard.files)
