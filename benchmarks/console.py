"""The CLI, console and API over 10,000 goals and a million decisions, beside a request that does no work.

Usage: .venv/bin/python benchmarks/console.py [GOALS DECISIONS]
It needs Chromium on PATH.
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from contextlib import closing
from functools import partial
from pathlib import Path

import msgspec
import psutil

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from gatepost.app.goals import goals
from gatepost.core.agent import Usage
from gatepost.core.goal import Fate, Goal, Result, Step
from gatepost.core.history import Entered, Entry, Published, Reported, Requested
from gatepost.ledger import decisions
from gatepost.ledger.goals import Row
from gatepost.ledger.search import DecisionSearch
from gatepost.ledger.sessions import Session
from gatepost.ledger.user import UserLedger
from tests.support.cli import PROGRAM
from tests.support.console import chromium, served
from tests.support.repo import Repo

RUNS = 40
MONTH = 30 * 86400
COMMANDS = ("git status", "pytest -q tests/test_{}.py", "cat src/module_{}.py", "rg name_{} src", "npm run build")
PAGES = """/ /board /goals /goals?before=g200 /goals/g1 /sessions /sessions/s0 /decisions /decisions?words=git+status
/decisions?words=terraform /decisions?words=pyte /decisions?ruling=deny&before=5000 /audit /trends /nodes /metrics"""
LISTS = ("status", "inbox", "board", "goal list", "asks", "verdicts", "verdicts search", "sessions", "trends")


def fill_goals(repo, count):
    made, rows, landed = [], [], Result(Fate.EXACT, "a" * 40, "b" * 40)
    for number in range(1, count + 1):
        step = random.choices((Step.DONE, Step.BACKLOG, Step.CANCELLED), (8, 1, 1))[0]
        result = landed if step is Step.DONE else None
        made.append(Goal(number=number, step=step, request=f"Change {number}. " * 20, target="main", result=result))
        report = Reported("implementer", "command", "Did it. " * 50, Usage(60, 20_000, 0.1))
        facts = [Requested(1, made[-1].request), *map(Entered, list(Step)[1:6]), report, report]
        for offset, fact in enumerate([*facts, Published(landed)] if result else facts):
            at = time.time() - MONTH * (1 - number / count) - 600 + 60 * offset
            rows.append(Row(Entry(len(rows) + 1, number, 1, at, fact), None))
    repo.branch("change", {"module.py": "".join(f"def f{n}(x):\n    return x + {n}\n" for n in range(100))})
    goals(repo.app()).restore(made, rows)
    return repo.gatepost("land", "change", "--json", code=3).json["goals"][0]["id"]


def fill_decisions(repo, count):
    same = {"host": "claude", "directory": str(repo.path), "mode": "auto", "stage": "routine", "rule": "", "reason": ""}
    with UserLedger(repo.app().places) as ledger:
        with ledger.database.transaction():
            for n in range(count):
                subject = random.choice(COMMANDS).format(n % 5000) if n else "terraform plan"
                ruling = "allow" if n % 100 else "deny"
                at, session = time.time() - MONTH * (1 - n / count), f"s{n // 5000}"
                entry = decisions.Entry(at=at, session=session, subject=subject, ruling=ruling, **same)
                row = [at, session, ruling, msgspec.json.encode(entry)]
                ledger.database.execute("INSERT INTO decisions (at, session, ruling, entry) VALUES (?, ?, ?, ?)", row)
        ledger.sessions.update(Session(id="s0", host="claude", directory=str(repo.path), seen=time.time()), lambda s: s)
        started = time.process_time()
        with closing(DecisionSearch(repo.app().places, ledger)) as search:
            while search.catch_up():
                pass
        print(f"indexing {count:,} decisions from nothing: {time.process_time() - started:.1f} s of CPU")


def timed(request):
    started = time.perf_counter()
    got = request()
    assert got.status == 200, got.text
    return time.perf_counter() - started


def cpu(server):
    return sum(psutil.Process(server.process.pid).cpu_times()[:4])


def report(label, seconds, floor, worked):
    median, p95 = statistics.median(seconds), statistics.quantiles(seconds, n=20)[-1]
    times = f"median {median * 1000:6.1f} ms   p95 {p95 * 1000:6.1f} ms   server's CPU {worked / RUNS * 1000:5.1f} ms"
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
    return statistics.median(timeit.repeat(partial(subprocess.check_output, argv, cwd=repo.path), number=1, repeat=15))


def main(goal_count=10_000, decision_count=1_000_000):
    random.seed(1)
    repo = Repo.create(Path.home() / "project")
    repo.govern('[checks]\ntest = "true"\n')
    waiting = fill_goals(repo, goal_count)
    fill_decisions(repo, decision_count)
    bare = median_run(repo, sys.executable, "-c", "pass")
    for command in ("status", "goal list"):
        seconds = median_run(repo, PROGRAM, *command.split())
        print(f"gatepost {command}: {seconds:.3f} s (target 0.15), {seconds / bare:.1f} x a bare interpreter")
    with served(repo.path) as server:
        floor = statistics.median(timed(partial(server.get, "/static/logo.svg")) for _ in range(RUNS))
        print(f"the floor, a static file: {floor * 1000:.1f} ms")
        requests = {path: partial(server.get, path) for path in (*PAGES.split(), f"/goals/{waiting}")}
        for label, request in (requests | {name: partial(server.call, name) for name in LISTS}).items():
            before = cpu(server)
            report(label, [timed(request) for _ in range(RUNS)], floor, cpu(server) - before)
        with chromium() as browser:
            page, ledger = browser.new_page(), goals(repo.app())
            page.goto(f"{server.origin}/board?token={server.token}")
            before, delays = cpu(server), [until_shown(page, ledger, n) for n in range(RUNS)]
            report("an event, until the board shows it", delays, floor, cpu(server) - before)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(HOME=home, PATH=path, LANG="C.UTF-8", GIT_CONFIG_NOSYSTEM="1")
        main(*map(int, sys.argv[1:]))
