"""Three workers, each in a network namespace of its own, behind a hub that has the database and the remote."""

import os
import random
import subprocess
import time

import pytest

from gatepost.core.goals.goal import Step
from tests.support.fleet import Fleet
from tests.support.landing import LandingRepo
from tests.support.live_hosts import loopback_only
from tests.support.postgres import running_server

GOALS = 200
HUB = "10.77.0.1"  # inside this test's own namespaces, which have no route to anywhere else
LEASE = 3


def ip(*args, prefix=()):
    subprocess.run([*prefix, "ip", *map(str, args)], check=True)


def attach(site, name, number):
    """Returns the command prefix that runs a program on the new machine."""
    holder = subprocess.Popen(
        ["unshare", "--net", "sh", "-c", "echo; exec sleep infinity"], stdout=subprocess.PIPE
    )
    site.children.append(holder)
    holder.stdout.readline()
    inside = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
    ip("link", "add", f"to-{name}", "type", "veth", "peer", "name", "eth0", "netns", holder.pid)
    ip("link", "set", f"to-{name}", "master", "hub", "up")
    ip("address", "add", f"10.77.0.{number}/24", "dev", "eth0", prefix=inside)
    ip("link", "set", "eth0", "up", prefix=inside)
    return inside


def upsets(fleet, server, machines):
    def kill(name):
        fleet.workers[name].kill()
        fleet.workers[name].wait()
        fleet.start(name, prefix=machines[name])

    def freeze(name):
        fleet.freeze(name)
        time.sleep(2 * LEASE)
        fleet.thaw(name)

    def cut_off(name):
        ip("link", "set", f"to-{name}", "down")
        time.sleep(2 * LEASE)
        ip("link", "set", f"to-{name}", "up")

    def restart_database(_):
        server.stop()
        time.sleep(1)
        server.start()

    return [kill, freeze, cut_off, restart_database]


@pytest.mark.live
@pytest.mark.timeout(1500)
def test_no_goal_is_lost_or_landed_twice_while_workers_and_the_database_fail(repo, tmp_path):
    site = LandingRepo(repo, tmp_path / "scratch")
    chance = random.Random(7)
    with loopback_only():
        ip("link", "add", "hub", "type", "bridge")
        ip("address", "add", f"{HUB}/24", "dev", "hub")
        ip("link", "set", "hub", "up")
        with running_server("listen_addresses=0.0.0.0") as server:
            try:
                os.environ["FLEET_URL"] = server.url
                fleet = Fleet(site, "abc", lease=LEASE)
                serving = [
                    "--export-all",
                    "--enable=receive-pack",
                    f"--base-path={tmp_path}",
                    f"--listen={HUB}",
                ]
                daemon = (
                    subprocess.check_output(["git", "--exec-path"], text=True).strip()
                    + "/git-daemon"
                )
                site.children.append(
                    subprocess.Popen([daemon, *serving], stderr=subprocess.DEVNULL)
                )
                (tmp_path / "remote.git").symlink_to(site.remote.path)
                machines = {
                    name: attach(site, name, number) for number, name in enumerate("abc", 2)
                }
                for name, clone in fleet.clones.items():
                    clone.git("config", f"url.git://{HUB}/remote.git.insteadOf", site.remote.path)
                    fleet.env[name]["FLEET_URL"] = f"postgresql://admin@{HUB}/postgres"
                    fleet.start(name, prefix=machines[name])
                for number in range(1, GOALS + 1):
                    fleet.add(f"Goal {number}")
                # Each kind of upset strikes the leader once, and a random node once.
                for turn, upset in enumerate(upsets(fleet, server, machines) * 2):
                    fleet.reaches(Step.REVIEW, (turn + 1) * GOALS // 10, seconds=300)
                    leaders = [node.name for node in fleet.nodes if node.leads and turn < 4]
                    upset(chance.choice(leaders or "abc"))
                fleet.reaches(Step.REVIEW, GOALS, seconds=300)
            finally:
                print(
                    fleet.goals.counts(),
                    [goal.failure for goal in fleet.goals.failing([Step.FAILED])],
                )
                site.close()
    subjects = site.remote.git("log", "--format=%s", f"{fleet.base}..main").splitlines()
    assert sorted(subjects) == sorted(f"Goal {number}" for number in range(1, GOALS + 1))
    assert set(site.remote.git("rev-list", f"{fleet.base}..main").split()) <= set(
        site.log("reviewed")
    )
    fleet.audit()
