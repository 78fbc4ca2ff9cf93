"""A fleet on one machine, with agents that mostly wait. It needs PostgreSQL's server programs.

Usage: .venv/bin/python -m benchmarks.fleet
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from gatepost.app.fleet import dispatch
from gatepost.core.goals.goal import Step
from tests.support.fleet import OWN_FILE, Fleet
from tests.support.landing import PASS, LandingRepo
from tests.support.postgres import running_server
from tests.support.repo import Repo

WRITING, REVIEWING = 6, 2  # seconds
DISPATCH = """
SELECT CAST(EXTRACT(EPOCH FROM picked.created - queued.created) AS float) FROM pgqueuer_log queued
JOIN pgqueuer_log picked ON picked.job_id = queued.job_id AND picked.status = 'picked'
WHERE queued.status = 'queued' AND queued.entrypoint LIKE ?
"""


@contextmanager
def fleet_of(count, server, **roles):
    with tempfile.TemporaryDirectory() as folder:
        path = f"{Path(sys.executable).parent}:/usr/local/bin:/usr/bin:/bin"
        os.environ.clear()
        os.environ.update(HOME=f"{folder}/home", PATH=path, LANG="C.UTF-8", FLEET_URL=server.url)
        landing_repo = LandingRepo(Repo.create(Path(folder, "project")), Path(folder, "scratch"))
        fleet = Fleet(landing_repo, [f"node-{n}" for n in range(count)], **roles)
        try:
            for name in fleet.clones:
                fleet.start(name, "--capacity", "1", stderr=subprocess.DEVNULL)
            fleet.online(*fleet.clones)
            yield fleet
        finally:
            landing_repo.close()


def goals_a_minute(server, workers, count, queued=0):
    with fleet_of(
        workers,
        server,
        implementer=f"sleep {WRITING}; {OWN_FILE}",
        reviewer=f"sleep {REVIEWING}; {PASS}",
    ) as fleet:
        with fleet.goals.transaction():
            for _ in range(count + queued):
                fleet.add()
        started = time.perf_counter()
        while fleet.goals.counts().get(Step.REVIEW, 0) < count:
            time.sleep(0.2)
        return 60 * count / (time.perf_counter() - started)


def dispatch_seconds(server):
    """From the start of a transition's transaction to a free worker's taking the job."""
    with fleet_of(8, server) as fleet:
        for number in range(1, 21):
            fleet.add()
            fleet.reaches(Step.REVIEW, number)
        store = dispatch(fleet.app).ledger.store
        return [seconds for (seconds,) in store.query(DISPATCH, [f"{store.schema}/%"])]


if __name__ == "__main__":
    with running_server() as server:
        waits = dispatch_seconds(server)
        print(
            f"dispatch, {len(waits)} jobs: median {1000 * statistics.median(waits):.0f} ms, ",
            end="",
        )
        print(f"p95 {1000 * statistics.quantiles(waits, n=20)[-1]:.0f} ms (target 50)")
        one, eight = goals_a_minute(server, 1, 5), goals_a_minute(server, 8, 40)
        print(
            f"goals a minute: 1 worker {one:.1f}, 8 workers {eight:.1f}; ratio "
            f"{eight / one:.1f} (target 6)"
        )
        behind = goals_a_minute(server, 8, 40, queued=10_000)
        print(f"with 10,000 more queued: {behind:.1f}; ratio {behind / eight:.2f} (target 1)")
