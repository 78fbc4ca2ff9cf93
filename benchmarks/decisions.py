"""Decides a working day's calls as the daemon does, log included. Usage: decisions.py [CALLS] [COMMANDS.jsonl]

It counts the day's prompts, with every dialog approved, and then repeats the day to measure time
and memory. The commands, one {"command": ...} a line, are only decided and never run.
"""

import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from gatepost.app.session import sessions
from gatepost.core.calls.action import Action, Tool
from gatepost.core.calls.event import Event, EventKind, Ruling
from gatepost.core.calls.origin import Origin

TARGET_MEDIAN_MS, TARGET_P99_MS, TARGET_MB = 1, 5, 80
SESSIONS = 8
COMMANDS = (
    "git status --short && git diff --stat",
    "rg -n 'def handle_{n}' src | head -20",
    "sed -n 1,80p src/app.py",
    "uv run pytest -q tests/test_{n}.py 2>&1 | tail -5",
    "ruff check --fix . && ruff format .",
    "git add -A && git commit -m 'Handle case {n}'",
    "git push -u origin feature",
    "in-house-tool check",
)
TOOLS = ("get_issue", "list_pull_requests", "search_code", "add_comment")


def day(cwd, commands):
    """Each session mixes its share of the commands with reads, edits and a forge's MCP tools."""
    for n, command in enumerate(commands):
        session = f"session-{n * SESSIONS // len(commands)}"
        yield session, Action(tool=Tool.SHELL, name="Bash", cwd=cwd, command=command)
        yield (
            session,
            Action(
                tool=Tool.EDIT if n % 2 else Tool.READ, name="File", cwd=cwd, paths=("src/app.py",)
            ),
        )
        if n % 10 == 0:
            name = TOOLS[n // 10 % len(TOOLS)]
            yield (
                session,
                Action(
                    tool=Tool.MCP,
                    name=name,
                    cwd=cwd,
                    server="forge",
                    arguments=json.dumps({"n": n}),
                ),
            )


def event(moment, session, action):
    return Event(
        moment=moment, host="claude", session=session, cwd=action.cwd, action=action, can_ask=True
    )


def make_repository(path, env):
    (path / "src").mkdir(parents=True)
    (path / "src/app.py").write_text("pass\n")
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com"]
    for step in ("init -qb main", "add -A", "commit -qm Start", "switch -qc feature"):
        subprocess.run([*git, *step.split()], cwd=path, env=env, check=True)


def main(scratch, count=100_000, corpus=None):
    env = {"HOME": str(scratch / "home"), "PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    repo = scratch / "repo"
    make_repository(repo, env)
    commands = [COMMANDS[n % len(COMMANDS)].format(n=n) for n in range(400)]
    if corpus:
        rows = map(json.loads, Path(corpus).read_text("utf-8").splitlines())
        commands = [
            row["command"].replace("/repo", str(repo)).replace("/home/user", env["HOME"])
            for row in rows
        ]
    calls, gate, origin = list(day(str(repo), commands)), sessions(env), Origin()
    stopped = 0
    for call in calls:
        stopped += (
            gate.evaluate(event(EventKind.BEFORE_CALL, *call), origin).ruling is not Ruling.ALLOW
        )
        gate.evaluate(event(EventKind.AFTER_CALL, *call), origin)
    print(
        f"a day of {len(calls):,} calls in {SESSIONS} sessions: {stopped} interruptions "
        f"({stopped / len(calls):.1%})"
    )

    wall, cpu = [], []
    for call in itertools.islice(itertools.cycle(calls), int(count)):
        started = time.perf_counter(), time.process_time()
        gate.evaluate(event(EventKind.BEFORE_CALL, *call), origin)
        wall.append((time.perf_counter() - started[0]) * 1000)
        cpu.append((time.process_time() - started[1]) * 1000)
    for clock, times in (("wall", wall), ("CPU", cpu)):
        median, p99 = statistics.median(times), statistics.quantiles(times, n=100)[-1]
        print(
            f"{clock}: median {median:.2f} ms ({median / TARGET_MEDIAN_MS:.2f} of the target)",
            end=", ",
        )
        print(f"p99 {p99:.2f} ms ({p99 / TARGET_P99_MS:.2f})")
    del wall, cpu, times
    megabytes = psutil.Process().memory_info().rss / 2**20
    print(
        f"memory after {int(count):,} calls: {megabytes:.0f} MB ({megabytes / TARGET_MB:.2f} "
        "of the target)"
    )


if __name__ == "__main__":
    # Not in the temporary directory, all of which counts as scratch space.
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        main(Path(folder).resolve(), *sys.argv[1:])
