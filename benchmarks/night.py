"""A seeded night of 50 goals, on one machine and in a fleet. It needs PostgreSQL's server programs.

Usage: .venv/bin/python -m benchmarks.night [SEED]
"""

import os
import sys
import tempfile
from pathlib import Path

from tests.support.landing import LandingRepo
from tests.support.night import HOPELESS, REPAIRS, Night
from tests.support.postgres import running_server
from tests.support.repo import Repo

GOALS = 50


def one_night(seed, server, nodes):
    with tempfile.TemporaryDirectory() as folder:
        path = f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
        os.environ.clear()
        os.environ.update(HOME=f"{folder}/home", PATH=path, LANG="C.UTF-8", FLEET_URL=server.url)
        site = LandingRepo(Repo.create(Path(folder, "project")), Path(folder, "scratch"))
        try:
            return Night(site, GOALS, seed, nodes).run(patience=1800)
        finally:
            site.close()


def report(morning):
    hopeless = [name for name, kind in morning.kinds.items() if kind in HOPELESS]
    most = max(morning.writings[name] for name in hopeless)
    remedies = ", ".join(f"{count} {remedy}" for remedy, count in sorted(morning.remedies.items()))
    strays = morning.not_governed - morning.teammates
    print(f"  landed: {len(morning.landed)} of the {len(morning.could_land)} that can (target all)")
    print(f"  hopeless: {len(morning.failed.intersection(hopeless))} of {len(hopeless)} stopped,")
    print(f"    after at most {most} attempts (target {1 + REPAIRS})")
    print(f"  remedies: {remedies}")
    print(f"  runs of the suite: {morning.suite_runs}")
    print(f"  calls that met the usage limit: {morning.refused_calls}")
    print(f"  audit: {len(morning.audit)} commits, {len(morning.teammates)} of them a teammate's,")
    print(f"    and {len(strays)} others that are not governed (target 0)")
    print(f"  {morning.seconds:.0f} s", flush=True)


if __name__ == "__main__":
    chosen_seed = int(sys.argv[1]) if sys.argv[1:] else 1
    with running_server() as postgres:
        for title, names in (("one machine", ""), ("a fleet of three", "abc")):
            print(title)
            report(one_night(chosen_seed, postgres, names))
