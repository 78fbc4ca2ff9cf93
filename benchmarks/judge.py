"""What binding a judge costs the calls that never reach it. Usage: judge.py [CALLS]

Two daemons answer the same routine call in turn: one has no judge, and one has a warm judge that is
never asked.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from gatepost.hosts.commands import PROGRAM, hook_argv

CONFIGS = {
    "no judge": "",
    "judge bound": '[roles.judge]\nmodel = "openai:unasked"\nbase_url = "http://127.0.0.1:9"',
}
ROUTINE = {
    "hook_event_name": "PreToolUse",
    "tool_name": "Bash",
    "tool_input": {"command": "ls -la"},
}


def environment(home):
    return {"HOME": str(home), "PATH": os.environ["PATH"]}


def hook(home, event):
    payload = json.dumps({"session_id": "one", "cwd": str(home), **event}).encode()
    started = time.perf_counter()
    subprocess.run(
        hook_argv("claude"), input=payload, env=environment(home), capture_output=True, check=True
    )
    return (time.perf_counter() - started) * 1000


def start(home, config):
    (home / ".config/gatepost").mkdir(parents=True)
    (home / ".config/gatepost/config.toml").write_text(config)
    hook(home, {"hook_event_name": "SessionStart"})
    daemon = psutil.Process(int((home / ".local/state/gatepost/daemon/lock").read_text()))
    while any(child.cpu_percent(1) for child in daemon.children()):
        pass
    return daemon


def megabytes(*processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def measure(homes, calls):
    daemons = {name: start(home, CONFIGS[name]) for name, home in homes.items()}
    rounds = [{name: hook(home, ROUTINE) for name, home in homes.items()} for _ in range(calls)]
    medians = {name: statistics.median(timings[name] for timings in rounds) for name in homes}
    for name, daemon in daemons.items():
        print(
            f"{name:12} hook {medians[name]:.1f} ms ({medians[name] / medians['no judge']:.2f}x), "
            f"daemon {megabytes(daemon):.1f} MB ({megabytes(daemon) / megabytes(daemons['no judge']):.2f}x), "
            f"its children {megabytes(*daemon.children()):.0f} MB"
        )


def main():
    with tempfile.TemporaryDirectory() as scratch:
        homes = {name: Path(scratch, str(number)) for number, name in enumerate(CONFIGS)}
        try:
            measure(homes, int(sys.argv[1]) if sys.argv[1:] else 200)
        finally:
            for home in homes.values():
                subprocess.run(
                    [*PROGRAM, "daemon", "stop"],
                    env=environment(home),
                    cwd=scratch,
                    capture_output=True,
                )


if __name__ == "__main__":
    main()
