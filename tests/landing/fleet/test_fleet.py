import os
import signal

import pytest

from gatepost.app.fleet import dispatch
from gatepost.app.goals import goals, local_goals
from gatepost.core.goals.goal import Step
from gatepost.core.goals.history import Erred, Judged, Noted, Published, Reported
from tests.support.cli import gatepost, wait_for
from tests.support.fleet import OWN_FILE, Fleet
from tests.support.landing import FAIL, PASS, LandingRepo
from tests.support.postgres import running_server
from tests.support.repo import Repo

pytestmark = pytest.mark.live


def notes(site, name="g1"):
    return [noted.text for noted in site.facts(Noted, name)]


def test_steps_go_to_the_nodes_that_offer_them_and_commits_travel_through_the_remote(site):
    fleet = Fleet(site, "abc", implementer=f"env; {OWN_FILE}", check="echo checked on $NODE")
    fleet.start("a", "--role", "planner", "--role", "implementer")
    fleet.start("b", "--role", "checks", "--role", "reviewer")
    fleet.start("c", "--role", "train")
    fleet.add()
    fleet.add(after=("g1",))
    site.repo.branch("feature", {"mine": ""})
    site.repo.gatepost("land", "feature")
    fleet.reaches(Step.REVIEW, 2)
    assert {"a took the step", "b took the checks", "b took the review"} <= set(notes(site))
    assert {"g1.txt", "g2.txt", "mine"} <= set(site.files)
    assert "mine" in site.repo.files()
    assert "postgresql://" not in site.goal().handoff
    assert "NODE=a" in site.goal().handoff
    assert site.brief()["checks"][0]["output"] == "checked on b\n"
    assert "leads the train" not in fleet.clones["a"].gatepost("nodes").stdout.splitlines()[0]
    wait_for(lambda: not site.remote.git("for-each-ref", "refs/gatepost/candidates"))
    fleet.audit()


def test_the_train_spreads_its_checks_over_the_workers(site):
    check = f"echo $NODE >> {site.file('where')}; {site.hold('check')}"
    fleet = Fleet(site, "ab", check=check, batch=1)
    for name in "ab":
        fleet.start(name)
        fleet.add()
    site.reach("check", 2)
    assert sorted(site.log("where")) == ["a", "b"]
    site.release("check")
    fleet.reaches(Step.REVIEW, 2)


def test_a_step_is_enqueued_in_the_transaction_of_its_transition(site):
    fleet = Fleet(site, "")
    store = dispatch(fleet.app).ledger.store
    queued = "SELECT COUNT(*) FROM pgqueuer WHERE entrypoint LIKE ?"
    with pytest.raises(ZeroDivisionError), fleet.goals.transaction():
        fleet.add()
        assert store.query(queued, [f"{store.schema}/%"]) == [(1,)]
        raise ZeroDivisionError
    assert store.query(queued, [f"{store.schema}/%"]) == [(0,)]
    assert not fleet.goals.counts()


def test_a_secret_is_not_handed_to_the_fleet(site):
    Fleet(site, "")
    site.repo.branch("feature", {"config": "ghp_" + "a1B2" * 9})
    assert site.repo.gatepost("land", "feature", "--json", code=1).json["error"]["code"] == "secret"
    assert not site.remote.git("for-each-ref", "refs/gatepost")


SCAN = "#!/bin/sh\nif grep -rs internal-host -- *; then exit 1; fi\n"


def test_the_pre_push_hook_judges_a_commit_before_the_fleet_sends_it(site):
    Fleet(site, "")
    site.repo.write({".git/hooks/pre-push": SCAN})
    site.repo.branch("bad", {"config": "internal-host"})
    good = site.repo.branch("good", {"config": "example.com"})
    error = site.repo.gatepost("land", "bad", "--json", code=1).json["error"]
    site.repo.gatepost("goal", "submit", "good")
    assert error["code"] == "push-failed"
    assert "config:internal-host" in error["message"]
    assert site.remote.git("for-each-ref", "--format=%(objectname)", "refs/gatepost") == good


def test_an_agents_commit_that_the_hook_refuses_stays_on_its_node(site):
    fleet = Fleet(site, "a", implementer="echo internal-host > config")
    fleet.clones["a"].write({".git/hooks/pre-push": SCAN})
    fleet.start("a")
    fleet.add()
    fleet.reaches(Step.FAILED)
    assert site.code() == "push-failed"
    assert not site.remote.git("for-each-ref", "refs/gatepost")


def test_a_frozen_workers_step_goes_to_another_and_its_result_advances_nothing(site):
    fleet = Fleet(
        site,
        "ab",
        implementer=f"[ $NODE = b ] || {site.hold('writing')}; echo $NODE | tee by",
        lease=3,
    )
    fleet.start("a")
    fleet.add()
    site.reach("writing")
    fleet.freeze("a")
    site.release("writing")
    fleet.start("b")
    fleet.reaches(Step.REVIEW)
    landed = site.tip
    fleet.thaw("a")
    fleet.workers["a"].terminate()
    assert fleet.workers["a"].wait() == 0
    assert site.tip == landed
    assert site.remote.git("show", "main:by") == "b"
    assert site.goal().step == Step.REVIEW


def test_a_frozen_reviewers_late_pass_does_not_replace_the_verdict(site):
    reviewer = f"if [ $NODE = a ]; then {site.hold('review')}; {PASS}; else {FAIL}; fi"
    fleet = Fleet(site, "ab", reviewer=reviewer, lease=3)
    fleet.start("a")
    fleet.add()
    site.reach("review")
    fleet.freeze("a")
    site.release("review")
    fleet.start("b")
    fleet.reaches(Step.FAILED)
    fleet.thaw("a")
    fleet.workers["a"].terminate()
    fleet.workers["a"].wait()
    assert site.tip == fleet.base
    assert site.code() == "review-failed"


def test_a_leader_that_wakes_without_the_lease_starts_no_push(site):
    fleet = Fleet(
        site,
        "ab",
        reviewer=f"{site.hold('review')}; {PASS}",
        lease=3,
        workspace={"setup": f"case $NODE$PWD in a*/push-*) {site.hold('setup')};; esac"},
    )
    fleet.start("a")
    fleet.add()
    site.reach("review")  # the candidate has been shared, so the hooks see only its publication
    hook = f"#!/bin/sh\ngrep -q heads/main && echo $NODE >> {site.file('pushes')}; true"
    fleet.clones["a"].write({".git/hooks/pre-push": hook})
    fleet.clones["b"].write({".git/hooks/pre-push": f"#!/bin/sh\n{site.hold('push')}"})
    site.release("review")
    site.reach("setup")
    fleet.freeze("a")
    site.release("setup")
    fleet.start("b")
    site.reach("push")
    fleet.thaw("a")
    fleet.workers["a"].terminate()
    fleet.workers["a"].wait()
    assert site.tip == fleet.base
    assert site.log("pushes") == []
    site.release("push")
    fleet.reaches(Step.REVIEW)
    assert len(site.facts(Published)) == len(site.facts(Judged)) == 1


def test_sigterm_and_drain_let_a_step_finish_and_take_no_other(site):
    fleet = Fleet(site, "ab", implementer=f"{site.hold('writing')}; {OWN_FILE}")
    for name in "ab":
        fleet.start(name, "--capacity", "1")
        fleet.add()
    site.reach("writing", 2)
    fleet.add()
    fleet.workers["a"].send_signal(signal.SIGTERM)
    site.repo.gatepost("nodes", "drain", "b")
    wait_for(lambda: all(node.draining for node in fleet.nodes))
    wait_for(lambda: all(node.running == 1 for node in fleet.nodes))
    site.release("writing")
    assert [worker.wait() for worker in fleet.workers.values()] == [0, 0]
    assert [site.goal(f"g{n}").step for n in (1, 2)] == [Step.QUALITY] * 2
    assert not fleet.nodes
    assert len(site.log("writing")) == 2
    assert "gatepost worker" in site.repo.gatepost("status").stdout


def test_a_goal_is_transferred_and_the_old_node_stops(site):
    fleet = Fleet(
        site, "ab", implementer=f"[ $NODE = b ] || {site.hold('writing')}; echo $NODE | tee by"
    )
    fleet.start("a")
    fleet.add()
    site.reach("writing")
    fleet.start("b", "--role", "checks")
    fleet.online("b")
    assert "Choose from: a, b" in site.repo.gatepost("goal", "transfer", "g1", "zz", code=2).stderr
    site.repo.gatepost("goal", "transfer", "g1", "b")
    fleet.reaches(Step.REVIEW)
    assert [report.notes for report in site.facts(Reported)] == ["b"]
    wait_for(lambda: not any(node.running for node in fleet.nodes))


def test_an_outage_of_the_database_pauses_the_work_and_not_the_live_gates(site):
    with running_server() as server:
        os.environ["FLEET_URL"] = server.url
        fleet = Fleet(
            site,
            "a",
            implementer=f"{site.hold('writing')}; {OWN_FILE}; echo x >> {site.file('wrote')}",
        )
        fleet.start("a")
        fleet.add()
        site.reach("writing")
        server.stop()
        site.release("writing")
        site.reach("wrote")
        assert (
            site.repo.gatepost("goal", "list", "--json", code=1).json["error"]["code"]
            == "ledger-unavailable"
        )
        assert "allow" in site.repo.gatepost("explain", "git status").stdout
        site.repo.gatepost("work", "open", "Tidy", "--depth", "direct-change")
        server.start()
        fleet.reaches(Step.REVIEW)
        assert len(site.log("writing")) == 1
        assert not site.facts(Erred)
        site.close()


def test_an_outage_of_the_remote_pauses_the_work(site, capfd):
    fleet = Fleet(site, "a", reviewer=f"{site.hold('review')}; {PASS}")
    fleet.start("a")
    fleet.add()
    site.reach("review")
    away = site.remote.path.rename(site.remote.path.with_name("away"))
    site.release("review")
    fleet.add()
    wait_for(lambda: "paused" in capfd.readouterr().err)
    away.rename(site.remote.path)
    fleet.reaches(Step.REVIEW, 2)
    assert not site.facts(Erred)
    assert not site.facts(Erred, "g2")
    assert len(site.facts(Judged)) == 1


def test_a_worker_of_another_schema_version_is_refused_and_a_running_one_leaves(site, capfd):
    fleet = Fleet(site, "a")
    running = fleet.start("a")
    fleet.online("a")
    dispatch(fleet.app).ledger.store.execute("INSERT INTO versions VALUES ('fleet', 99)")
    assert running.wait() == 1
    assert fleet.start("a").wait() == 1
    assert capfd.readouterr().err.count("was written by a newer Gatepost") == 2


def test_repositories_that_share_a_database_see_only_their_own_goals(site, tmp_path):
    other = Fleet(LandingRepo(Repo.create(tmp_path / "other"), tmp_path / "other-scratch"), "")
    other.add("Theirs")
    fleet = Fleet(site, "a")
    fleet.start("a")
    assert fleet.add("Ours") == "g1"
    fleet.reaches(Step.REVIEW)
    assert other.goals.counts() == {Step.TODO: 1}
    assert not other.nodes


def test_a_ledger_moves_to_postgres_and_back_whole(site, postgres, tmp_path):
    site.govern("test ! -e bad", None, remote=True)
    for name in ("bad", "good"):
        site.repo.branch(name, {name: ""})
    site.land("bad", "good")
    before = goals(site.repo.app()).everything()
    site.repo.gatepost("ledger", "export", tmp_path / "out")
    os.environ["GATEPOST_DATABASE"] = postgres.url
    (tmp_path / "cut").write_bytes((tmp_path / "out").read_bytes().rsplit(b"\n", 2)[0])
    site.repo.gatepost("ledger", "import", tmp_path / "cut", code=2)
    site.repo.gatepost("ledger", "import", tmp_path / "out")
    site.repo.gatepost("ledger", "import", tmp_path / "out", code=1)
    assert goals(site.repo.app()).everything() == before
    elsewhere = site.remote.clone(tmp_path / "elsewhere")
    gatepost("-C", elsewhere.path, "init")
    site.start("-C", str(elsewhere.path), "worker")
    site.repo.gatepost("goal", "verdict", "g2", "pass")
    assert "good" in site.files
    assert len(site.log("checked")) == 3
    site.repo.gatepost("ledger", "export", tmp_path / "back")
    elsewhere.gatepost("ledger", "import", "--local", tmp_path / "back")
    assert local_goals(elsewhere.app()).everything() == goals(site.repo.app()).everything()
