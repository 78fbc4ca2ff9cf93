"""Whatever happens in the middle of a landing, only judged commits land, once each, and none is lost."""

import itertools
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from gatepost.app.goals import goals
from gatepost.core.goals.goal import Step
from gatepost.core.goals.history import Built, Decided, Published
from gatepost.operations.overview.status import status
from tests.support import landing
from tests.support.cli import wait_for
from tests.support.repo import Repo

MORTAL = str(Path(landing.__file__).with_name("mortal.py"))
CRASH = "kill -KILL $PPID"
SHARDS = 4


def new_yard(tmp_path, **options):
    folder = Path(tempfile.mkdtemp(dir=tmp_path))
    yard = landing.Yard(Repo.create(folder / "repo"), folder / "scratch")
    yard.base = yard.govern("test ! -e bad", confine=False, **options)
    return yard


def interrupted(yard, point, command, *args):
    argv = [sys.executable, "-P", MORTAL, str(point), command, *args]
    env = {**os.environ, "MORTAL": str(yard.scratch)}
    done = subprocess.run(
        argv, cwd=yard.repo.path, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )
    assert done.returncode in (0, 1, -signal.SIGKILL), done.stderr
    # A git command that was under way runs to its end.
    wait_for(
        lambda: all(
            (it.info["environ"] or {}).get("MORTAL") != env["MORTAL"]
            for it in psutil.process_iter(["environ"])
        )
    )
    return done.returncode


def all_goals(yard):
    ledger = goals(yard.repo.app())
    return [ledger.get(number) for number in range(1, sum(ledger.counts().values()) + 1)]


def assert_sound(yard):
    log = (
        (yard.remote or yard.repo)
        .git("log", "--format=%H %T %s", f"{yard.base}..main")
        .splitlines()
    )
    ours = [line.split(" ", 2) for line in log if not line.endswith("Outside")]
    checked_trees = set(
        yard.repo.git("rev-parse", *(f"{it}^{{tree}}" for it in yard.log("checked"))).split()
    )
    assert all(commit in yard.log("reviewed") and tree in checked_trees for commit, tree, _ in ours)
    assert len({subject for _, _, subject in ours}) == len(ours)
    assert "bad" not in yard.files
    pinned = yard.repo.git(
        "for-each-ref", "--format=%(objectname)", "refs/gatepost/candidates"
    ).split()
    for goal in all_goals(yard):
        assert {goal.submitted, *(it.candidate.commit for it in yard.facts(Built, goal.id))} <= set(
            pinned
        )
        assert goal.step is not Step.DONE or goal.branch in yard.files
    assert yard.repo.git("status", "--porcelain") == ""


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize(
    ("names", "remote"), [(["a"], False), (["a", "bad", "c"], True)], ids=["one", "train"]
)
def test_after_a_kill_at_any_effect_the_command_that_status_suggests_finishes_the_job(
    tmp_path, names, remote, shard
):
    for point in itertools.count(1 + shard, SHARDS):
        yard = new_yard(tmp_path, remote=remote)
        for name in names:
            yard.repo.branch(name, {name: name})
        yard.outside_commit({"outside": ""})
        if interrupted(yard, point, CRASH, "land", *names) != -signal.SIGKILL:
            break
        assert_sound(yard)
        if not all_goals(yard):
            yard.land(*names)
        elif needs := status(yard.repo.app()).needs:
            assert [it.next for it in needs] == ["gatepost run"]
            yard.run()
        assert_sound(yard)
        for goal in all_goals(yard):
            assert goal.step is (Step.FAILED if goal.branch == "bad" else Step.DONE), (point, goal)
            assert len(yard.facts(Published, goal.id)) == (goal.branch != "bad"), point
    assert point > 12


def test_an_interrupted_landing_whose_target_has_moved_is_settled_and_not_replayed(tmp_path):
    yard = new_yard(tmp_path, remote=True)
    yard.repo.branch("a", {"a": ""})
    yard.repo.write({".git/hooks/pre-push": f"#!/bin/sh\n{yard.hold('push')}; exit 1"})
    landing = yard.start("land", "a")
    yard.reach("push")
    landing.kill()
    landing.communicate()
    yard.release("push")
    moved = yard.outside_commit({"b": ""})
    assert yard.run_to_failure() == "race"
    assert yard.tip == moved
    assert len(yard.facts(Decided)) == 1


def test_no_interleaving_of_controls_outside_pushes_and_crashes_lands_an_unjudged_commit(tmp_path):
    goal_ids = st.sampled_from(["g1", "g2", "g3"])
    controls = st.builds(
        "gatepost goal {} {}".format, st.sampled_from(["cancel", "retry"]), goal_ids
    )
    moves = st.builds(
        "gatepost goal move {} {}".format, goal_ids, st.sampled_from(["quality", "backlog"])
    )
    events = st.one_of(st.just(CRASH), st.just("push"), controls, moves)

    class Landings(RuleBasedStateMachine):
        @initialize(jobs=st.sampled_from([1, 3]))
        def set_up(self, jobs):
            self.yard = new_yard(tmp_path, remote=True, jobs=jobs)
            self.other = self.yard.remote.clone(self.yard.scratch / "other")
            self.names = (f"b{number}" for number in itertools.count())
            self.yard.repo.branch("bad", {"bad": ""})

        def command(self, event):
            push = "git pull -q --rebase && git commit -q --allow-empty -m Outside && git push -q"
            return f"cd {shlex.quote(str(self.other.path))} && {push}" if event == "push" else event

        @rule(point=st.integers(1, 40), event=events, then_crash=st.booleans(), bad=st.booleans())
        def land_two(self, point, event, then_crash, bad):
            names = [next(self.names), next(self.names)]
            for name in names:
                self.yard.repo.branch(name, {name: name})
            command = self.command(event) + (f"; {CRASH}" if then_crash else "")
            interrupted(self.yard, point, command, "land", names[0], *["bad"] * bad, names[1])

        @rule(point=st.integers(1, 20), event=events)
        def run(self, point, event):
            interrupted(self.yard, point, self.command(event), "run")

        @rule(event=st.one_of(st.just("push"), controls, moves))
        def meddle(self, event):
            subprocess.run(
                self.command(event), shell=True, cwd=self.yard.repo.path, capture_output=True
            )

        @invariant()
        def is_sound(self):
            assert_sound(self.yard)

        def teardown(self):
            if hasattr(self, "yard"):
                self.yard.run()
                assert_sound(self.yard)
                for goal in all_goals(self.yard):
                    assert goal.decision is None
                    assert goal.step not in (
                        Step.QUALITY,
                        Step.GOVERNANCE,
                    )
                    assert (goal.branch in self.yard.files) == bool(
                        self.yard.facts(Published, goal.id)
                    )

    run_state_machine_as_test(
        Landings, settings=settings(max_examples=10, stateful_step_count=4, phases=[Phase.generate])
    )


def killed_in_its_push(tmp_path, *, takes_effect):
    """A landing of `a` on a review branch, whose process died while its push was under way."""
    yard = new_yard(tmp_path, remote=True, via="branch")
    yard.repo.branch("a", {"a": ""})
    yard.remote.write(
        {"hooks/pre-receive": f"#!/bin/sh\n{yard.hold('push')}; exit {int(not takes_effect)}"}
    )
    landing = yard.start("land", "a")
    yard.reach("push")
    (push,) = (it for it in psutil.Process(landing.pid).children() if "push" in it.cmdline())
    landing.kill()
    landing.communicate()
    yard.release("push")
    wait_for(lambda: not push.is_running() or push.status() == psutil.STATUS_ZOMBIE)
    yard.remote.write({"hooks/pre-receive": None})
    return yard


def test_a_review_branch_that_was_pushed_is_on_the_record_although_its_goal_was_cancelled(tmp_path):
    yard = killed_in_its_push(tmp_path, takes_effect=True)
    yard.repo.gatepost("goal", "cancel", "g1")
    yard.run()
    (published,) = yard.facts(Published)
    assert published.result.commit == yard.remote.tip("gatepost/a")
    assert published.late is True
    assert yard.goal().step is Step.CANCELLED


def test_an_interrupted_proposal_does_not_become_a_push_to_the_target(tmp_path):
    yard = killed_in_its_push(tmp_path, takes_effect=False)
    yard.repo.write({".git/gatepost/config.toml": landing.toml("land", via="push")})
    assert yard.run_to_failure() == "inputs-changed"
    assert yard.tip == yard.base
