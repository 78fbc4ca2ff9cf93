"""What the context adds to the start of a session. Usage: session_start.py [FILES] [MEMORIES]

It times the installed hook, as Claude Code runs it, in one repository with the context on and off
in turn.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from gatepost.hosts.commands import PROGRAM, hook_argv

TARGET_MS = 30
ROUNDS, STARTS = 4, 15


def make_repository(path, env, files, memories):
    for number in range(files):
        folder = path / f"packages/p{number // 1000}/m{number // 50}"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"f{number}.py").touch()
    documents = {
        "gatepost.toml": '[checks]\ntest = "true"\n',
        "pyproject.toml": "",
        "AGENTS.md": "".join(f"- Rule {number} of the house\n" for number in range(100)),
        "CONTEXT.md": "".join(
            f"- **Term {number}**: a word of the domain, with what it means\n"
            for number in range(300)
        ),
        ".gatepost/memory.md": "".join(
            f"- Service {number} has to be restarted after its schema changes <!-- 2026-01-01, "
            "from the person -->\n"
            for number in range(memories)
        ),
        **{f"docs/adr/{number:04}-decision.md": "# A decision\n" for number in range(1, 31)},
    }
    for name, text in documents.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_text(text)
    git = ["git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    for step in ("init -qb main", "add -A", "commit -qm Start", "config gatepost.target main"):
        subprocess.run([*git, *step.split()], cwd=path, env=env, check=True)


def start(path, env):
    event = {"hook_event_name": "SessionStart", "session_id": os.urandom(8).hex(), "cwd": str(path)}
    began = time.perf_counter()
    done = subprocess.run(
        hook_argv("claude"), input=json.dumps(event).encode(), env=env, capture_output=True
    )
    return (time.perf_counter() - began) * 1000, json.loads(done.stdout)["hookSpecificOutput"][
        "additionalContext"
    ]


def measure(path, env):
    """The work gate is off, since it takes a first snapshot in the background, which would slow both sides."""
    config, times = Path(env["HOME"], ".config/gatepost/config.toml"), {"true": [], "false": []}
    config.parent.mkdir(parents=True)
    for _ in range(ROUNDS):
        for enabled, taken in times.items():
            config.write_text(f"[work]\nenabled = false\n[context]\nenabled = {enabled}\n")
            assert ("Service" in start(path, env)[1]) == (enabled == "true")
            taken += (start(path, env)[0] for _ in range(STARTS))
    return statistics.median(times["true"]), statistics.median(times["false"])


def main(files=100_000, memories=1000):
    with tempfile.TemporaryDirectory() as scratch:
        path, env = (
            Path(scratch, "repo").resolve(),
            {"HOME": scratch, "PATH": os.defpath, "GIT_CONFIG_NOSYSTEM": "1"},
        )
        make_repository(path, env, files, memories)
        try:
            on, off = measure(path, env)
        finally:
            subprocess.run([*PROGRAM, "daemon", "stop"], cwd=scratch, env=env, capture_output=True)
    print(f"{files:,} files and {memories:,} memories, medians of {ROUNDS * STARTS} starts")
    print(f"without the context  {off:5.1f} ms")
    print(f"with it              {on:5.1f} ms  ({on / off:.2f} times)")
    print(
        f"added                {on - off:5.1f} ms  ({(on - off) / TARGET_MS:.2f} of the "
        f"target, {TARGET_MS} ms)"
    )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
