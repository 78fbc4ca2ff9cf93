import os
import signal
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.app.goals import goals
from gatepost.core.goals.goal import Step
from gatepost.core.goals.history import Checked, Erred
from gatepost.landing.train import stack
from gatepost.landing.train.stack import Phase
from tests.support.cli import wait_for
from tests.support.landing import FAIL, PASS, toml


def branches(repo, *names):
    for name in names:
        repo.branch(name, {name: name})
    return names


def steps(driven):
    return [it.step for it in driven.goals]


def test_gates_overlap_and_each_judges_its_own_exact_commit(yard, repo):
    base = yard.govern(yard.hold("check"), f"{yard.hold('review')}; {PASS}", jobs=4, remote=True)
    landing = yard.start("land", *branches(repo, "a", "b", "c", "d"))
    yard.reach("check", 4)
    assert not yard.log("review")
    yard.release("check")
    yard.reach("review", 4)
    assert yard.tip == base
    yard.release("review")
    assert landing.wait() == 0
    landed = repo.git("rev-list", "--reverse", f"{base}..main").split()
    assert sorted(yard.log("checked")) == sorted(yard.log("reviewed")) == sorted(landed)
    assert landed[-1] == yard.tip
    assert landed == [yard.goal(f"g{n}").result.commit for n in (1, 2, 3, 4)]


def test_checks_keep_to_jobs_and_an_exclusive_one_runs_alone(yard, repo):
    alone = f"mkdir {yard.file('busy')} && sleep 0.1 && rmdir {yard.file('busy')}"
    yard.govern(alone)
    assert yard.land(*branches(repo, "a", "b", "c")).error is None
    yard.govern(None, more=toml("checks.db", run=alone, exclusive=True), jobs=3)
    assert yard.land(*branches(repo, "d", "e", "f")).error is None


def test_a_window_of_one_is_strictly_one_after_another(yard, repo):
    order = yard.file("order")
    yard.govern(f"echo check >> {order}", f"echo review >> {order}; {PASS}", window=1, jobs=4)
    yard.land(*branches(repo, "a", "b", "c"))
    assert yard.log("order") == ["check", "review"] * 3


def test_a_failure_stops_only_its_own_goal_and_wastes_no_review(yard, repo):
    yard.govern("test ! -e bad", jobs=4)
    assert steps(yard.land(*branches(repo, "a", "bad", "c", "d"))) == [
        "done",
        "failed",
        "done",
        "done",
    ]
    assert len(yard.log("reviewed")) == 3
    assert not yard.facts(Erred, "g3")
    assert not yard.facts(Erred, "g4")
    assert set(yard.files) >= {"a", "c", "d"}
    assert "bad" not in yard.files
    repo.gatepost("audit")


def test_a_failure_beside_other_checks_says_so(yard, repo):
    meet = (
        f"echo x >> {yard.file('met')}; until [ $(wc -l < {yard.file('met')}) -ge 2 ]; do sleep "
        "0.02; done"
    )
    yard.govern(f"{meet}; test ! -e bad", jobs=2)
    assert "exclusive" in yard.land(*branches(repo, "bad", "b")).error.message


def test_a_failure_on_unlanded_work_counts_only_once_that_has_landed(yard, repo):
    yard.govern(
        "! test -e a -a -e b", f"if [ -e a ]; then {yard.hold('review')}; {FAIL}; else {PASS}; fi"
    )
    landing = yard.start("land", *branches(repo, "a", "b"))
    yard.reach("review")
    wait_for(lambda: yard.facts(Checked, "g2"))
    assert not yard.facts(Checked, "g2")[0].result.passed
    assert yard.goal("g2").step is Step.QUALITY
    yard.release("review")
    landing.wait()
    assert yard.goal("g2").step == Step.DONE
    assert yard.facts(Erred, "g2") == []
    assert ("a" in yard.files) is False


def test_a_conflict_stops_only_its_own_goal(yard, repo):
    yard.govern()
    repo.branch("one", {"same": "1"})
    repo.branch("two", {"same": "2"})
    assert steps(yard.land("one", "two", *branches(repo, "c"))) == ["done", "failed", "done"]


def test_a_cancel_ends_the_reviews_that_it_makes_moot(yard, repo):
    yard.govern(reviewer=f"if [ -e a ]; then {yard.hold('review')}; fi; {PASS}")
    landing = yard.start("land", *branches(repo, "a", "b"))
    yard.reach("review", 2)
    repo.gatepost("goal", "cancel", "g1")
    landing.wait()
    assert "b" in yard.files
    assert "a" not in yard.files
    assert yard.log("reviewed")[-1] == yard.tip


def test_one_that_waits_for_a_person_holds_up_no_other(yard, repo):
    yard.govern(protect=["a"])
    assert steps(yard.land(*branches(repo, "a", "b"))) == ["governance", "done"]
    assert "a" not in yard.files


@pytest.mark.one_machine
def test_several_processes_join_one_train_and_take_over_from_a_dead_owner(yard, repo):
    yard.govern(reviewer=f"{yard.hold('review')}; {PASS}")
    branches(repo, "a", "b")
    owner = yard.start("land", "a")
    yard.reach("review")
    joiner = yard.start("land", "b")
    yard.reach("review", 2)
    assert yard.goal("g2").candidate.base == yard.goal("g1").candidate.commit
    owner.kill()
    yard.reach("review", 4)
    yard.release("review")
    assert joiner.wait() == 0
    assert {"a", "b"} <= set(yard.files)


@pytest.mark.one_machine
def test_the_lease_of_a_stopped_owner_is_never_stolen(yard, repo):
    base = yard.govern(reviewer=f"if [ ! -e b ]; then {yard.hold('review')}; fi; {PASS}")
    branches(repo, "a", "b")
    owner = yard.start("land", "a")
    yard.reach("review")
    owner.send_signal(signal.SIGSTOP)
    os.waitpid(owner.pid, os.WUNTRACED)
    yard.release("review")
    joiner = yard.start("land", "b")
    wait_for(lambda: goals(repo.app()).counts().get(Step.QUALITY))
    assert "Nothing is working" not in repo.gatepost("status").stdout
    assert yard.tip == base
    assert yard.goal("g2").candidate is None
    assert joiner.poll() is None
    owner.send_signal(signal.SIGCONT)
    assert owner.wait() == 0
    assert joiner.wait() == 0


def test_what_a_person_interrupted_lands_only_when_they_resume_it(yard, repo):
    yard.govern(f"[ ! -e a ] || {yard.hold('check')}")
    branches(repo, "a", "b")
    landing = yard.start("land", "a")
    yard.reach("check")
    landing.send_signal(signal.SIGINT)
    assert landing.wait() == 130
    yard.release("check")
    yard.land("b")
    assert "a" not in yard.files
    assert "gatepost run" in repo.gatepost("status").stdout
    yard.run()
    assert "a" in yard.files


CARS = st.lists(st.tuples(st.sampled_from(Phase), st.booleans()), max_size=8)


@given(CARS)
def test_no_review_starts_on_top_of_unchecked_work(states):
    cars = [
        SimpleNamespace(phase=phase, top=f"c{n}" if carries else None, n=n)
        for n, (phase, carries) in enumerate(states)
    ]
    unchecked = [car.n for car in cars if car.top and car.phase in (Phase.BUILT, Phase.CHECKING)]
    expected = [
        car for car in cars if car.phase is Phase.CHECKED and all(n > car.n for n in unchecked)
    ]
    assert list(stack.reviewable(cars)) == expected


def test_the_window_halves_on_failure_and_grows_by_one_on_success():
    window = 8
    seen = []
    for landed in (False, False, False, False, True, True, *[True] * 9):
        window = stack.resized(window, 8, landed=landed)
        seen.append(window)
    assert seen[:6] == [4, 2, 1, 1, 2, 3]
    assert seen[-1] == 8


SKIPPABLE = 'test -n "$SKIP_SLOW" || test ! -e bad'


@pytest.mark.one_machine
@pytest.mark.parametrize("leader", [("land", "a"), ("run",)])
def test_a_goal_is_not_checked_with_the_variables_of_another_caller(
    yard, repo, monkeypatch, leader
):
    yard.govern(f"{yard.hold('check')}; {SKIPPABLE}")
    branches(repo, "a", "bad")
    repo.gatepost("goal", "submit", "a")
    with monkeypatch.context() as shell:
        shell.setenv("SKIP_SLOW", "a-private-value")
        yard.start(*leader)
    yard.reach("check")
    joiner = yard.start("land", "bad")
    wait_for(lambda: goals(repo.app()).counts().get(Step.QUALITY) == 2)
    yard.release("check")
    assert joiner.wait() == 1
    assert yard.code("g2") == "check-failed"
    assert "a" in yard.files
    assert not any(
        b"a-private-value" in file.read_bytes() for file in repo.path.glob(".git/gatepost/ledger.*")
    )


@pytest.mark.one_machine
def test_a_pass_under_other_variables_stands_neither_for_a_candidate_nor_for_its_base(
    yard, repo, monkeypatch
):
    yard.govern(SKIPPABLE, f"if [ -e b ]; then {FAIL}; else {PASS}; fi")
    with monkeypatch.context() as shell:
        shell.setenv("SKIP_SLOW", "1")
        assert steps(yard.land(*branches(repo, "bad", "b"))) == ["done", "failed"]
    assert "fails on the base too" in yard.land("b").error.message


def test_the_base_is_tried_where_the_check_failed(yard, repo, monkeypatch):
    yard.govern(SKIPPABLE, files={"bad": ""})
    if "GATEPOST_DATABASE" in os.environ:
        monkeypatch.setenv("SKIP_SLOW", "1")
        yard.close()
        yard.start("worker", "--role", "train", "--role", "reviewer", "--name", "leader")
        monkeypatch.delenv("SKIP_SLOW")
        yard.start("worker", "--role", "checks", "--name", "checker")
    assert "fails on the base too" in yard.land(*branches(repo, "a")).error.message
