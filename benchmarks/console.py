"""The CLI, console and API over 10,000 goals and a million decisions, beside a request that does no work.

Usage: .venv/bin/python -m benchmarks.console [GOALS DECISIONS]
It needs Chromium on PATH.
"""

import random
import statistics
import subprocess
import sys
import time
import timeit
from functools import partial

import psutil

from benchmarks.world import Size, World, scratch_home, source
from gatepost.app.goals import goals
from gatepost.core.goals.goal import Goal, Step
from gatepost.core.goals.history import Entered
from tests.support.cli import PROGRAM
from tests.support.console import chromium, served

RUNS = 40
PAGES = """/ /board /goals /goals?before=g200 /goals/g1 /sessions /sessions/s0000 /decisions /decisions?words=git+status
/decisions?words=terraform /decisions?words=pyte /decisions?ruling=deny&before=5000 /audit /trends /nodes /metrics"""
LISTS = (
    "status",
    "inbox",
    "board",
    "goal list",
    "asks",
    "verdicts",
    "verdicts search",
    "sessions",
    "trends",
)


def timed(request):
    started = time.perf_counter()
    got = request()
    assert got.status == 200, got.text
    return time.perf_counter() - started


def cpu(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:4])


def report(label, seconds, floor, worked):
    median, p95 = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    times = (
        f"median {median * 1000:6.1f} ms   p95 {p95 * 1000:6.1f} ms   server's CPU "
        f"{worked / RUNS * 1000:5.1f} ms"
    )
    print(f"{label:36} {times}   {median / floor:5.1f} x the floor")


def until_shown(page, ledger, n):
    """From a commit to the ledger until the page has changed."""
    page.evaluate(
        """text => { window.shown = new Promise(resolve => new MutationObserver(
            () => document.body.textContent.includes(text) && resolve(Date.now())
        ).observe(document.body, { childList: true, subtree: true, characterData: true })) }""",
        f"News {n}.",
    )
    time.sleep(random.uniform(0.2, 0.3))
    ledger.add(Goal(step=Step.BACKLOG, request=f"News {n}.", target="main"), Entered(Step.BACKLOG))
    committed = time.time()
    return page.evaluate("window.shown") / 1000 - committed


def median_run(repo, *argv):
    return statistics.median(
        timeit.repeat(partial(subprocess.check_output, argv, cwd=repo.path), number=1, repeat=15)
    )


def main(goal_count=10_000, decision_count=1_000_000):
    world = World(
        Size(goals=goal_count, decisions=decision_count, sessions=200), 'checks.test = "true"\n'
    )
    print(
        f"indexing {decision_count:,} decisions from nothing: {world.indexing_seconds:.1f} s of CPU"
    )
    repo, waiting = (
        world.repo,
        world.call("land", branches=[world.branch({"module.py": source(0, 100)})]).goals[0].id,
    )
    bare = median_run(repo, sys.executable, "-c", "pass")
    for command in ("status", "goal list"):
        seconds = median_run(repo, PROGRAM, *command.split())
        print(
            f"gatepost {command}: {seconds:.3f} s (target 0.15), {seconds / bare:.1f} x a "
            "bare interpreter"
        )
    with served(repo.path) as server:
        floor = statistics.median(
            timed(partial(server.get, "/static/logo.svg")) for _ in range(RUNS)
        )
        print(f"the floor, a static file: {floor * 1000:.1f} ms")
        requests = {
            path: partial(server.get, path) for path in (*PAGES.split(), f"/goals/{waiting}")
        }
        for label, request in (
            requests | {name: partial(server.call, name) for name in LISTS}
        ).items():
            before = cpu(server)
            report(label, [timed(request) for _ in range(RUNS)], floor, cpu(server) - before)
        with chromium() as browser:
            page, ledger = browser.new_page(), goals(repo.app())
            page.goto(f"{server.origin}/board?token={server.token}")
            before, delays = cpu(server), [until_shown(page, ledger, n) for n in range(RUNS)]
            report("an event, until the board shows it", delays, floor, cpu(server) - before)


if __name__ == "__main__":
    with scratch_home():
        main(*map(int, sys.argv[1:]))
